// No script knows what a record means, and none decodes one. Each declares all its keys, so that a cluster
// refuses it whole, instead of half-way, while its slot is moving.
import { hash } from 'node:crypto'
import { MAX_READ_BYTES } from '../contract.ts'

export interface Script {
  readonly source: string
  readonly sha: string
}

function script(flags: string, body: string): Script {
  const source = `#!lua${flags && ` flags=${flags}`}\n${body}`
  return { source, sha: hash('sha1', source) }
}

const READ_RECORD = `
local function readRecord(records, id)
  local head = redis.call('HGET', records, id)
  if not head then return {}, 0 end
  local record, bytes = { head }, #head
  for n = 1, tonumber(string.match(head, '^%d+ (%d+)')) do
    record[n + 1] = redis.call('HGET', records, id .. '/' .. (n - 1)) or ''
    bytes = bytes + #record[n + 1]
  end
  return record, bytes
end
`

/** KEYS: records. ARGV: a limit in bytes, then ids. Returns [head, ...parts], or [], for each id within the limit. */
export const READ = script(
  'no-writes',
  `${READ_RECORD}
local found, left = {}, tonumber(ARGV[1])
for n = 2, #ARGV do
  local record, bytes = readRecord(KEYS[1], ARGV[n])
  found[n - 1], left = record, left - bytes
  if left <= 0 then break end
end
return found`,
)

/** KEYS: records. ARGV: a cursor. Returns the next cursor, and some ids: the fields that do not end as a part's does. */
export const IDS = script(
  'no-writes',
  `
local cursor, fields = unpack(redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', 500, 'MATCH', '*[^/][^/][^/]'))
local ids = {}
for n = 1, #fields, 2 do ids[#ids + 1] = fields[n] end
return { cursor, ids }`,
)

/** KEYS: indexes. ARGV: for each, its start, stop, direction and limit. Returns the members of each. */
export const SCAN = script(
  'no-writes',
  `
local ranges = {}
for n, key in ipairs(KEYS) do
  local start, stop, direction, limit = unpack(ARGV, 4 * n - 3, 4 * n)
  ranges[n] = redis.call(direction == 'down' and 'ZREVRANGEBYLEX' or 'ZRANGEBYLEX', key, start, stop, 'LIMIT', 0, limit)
end
return ranges`,
)

/** KEYS: indexes. Returns the size of each. */
export const SIZES = script(
  'no-writes',
  `
local sizes = {}
for n, key in ipairs(KEYS) do sizes[n] = redis.call('ZCARD', key) end
return sizes`,
)

/**
 * KEYS: meta, records, changes, then the indexes and tallies, which rows name by number.
 * ARGV: the layout, the time, these tables as JSON, then the value for each row of `set`.
 *   seen: commit, id, how its head must begin (empty if it must not exist), whether the commit writes it
 *   set, unset: commit, field
 *   added, removed: commit, key, member
 *   counted: commit, key, name, step
 *   announced: commit, change
 * Applies each commit whose records are as it saw them. Returns the time and count of the last change and, for each
 * of the other commits, [its number, [id, record] for each record that differs, as far as they fit].
 */
const COMMIT_BODY = `${READ_RECORD}
local meta, records, changeLog = KEYS[1], KEYS[2], KEYS[3]
local layout, lastTime, lastCount = unpack(redis.call('HMGET', meta, 'layout', 'time', 'count'))
if layout and layout ~= ARGV[1] then
  -- Taking over from an older format shuts out the replicas that write it, as they make the same check.
  local format, partitions = string.match(layout, '^format (%d+)(.*)$')
  local ourFormat, ourPartitions = string.match(ARGV[1], '^format (%d+)(.*)$')
  if partitions ~= ourPartitions or tonumber(format) > tonumber(ourFormat) then
    return redis.error_reply('LAYOUT the keys hold ' .. layout)
  end
  redis.call('HSETNX', meta, 'first format', format)
end
local tables = cjson.decode(ARGV[3])
-- Lua unpacks only a few thousand values at once.
local BULK = 2000

local seen, ids, heads = tables.seen, {}, {}
for n = 2, #seen, 4 do ids[#ids + 1] = seen[n] end
for from = 1, #ids, BULK do
  local found = redis.call('HMGET', records, unpack(ids, from, math.min(from + BULK - 1, #ids)))
  for n = 1, #found do heads[ids[from + n - 1]] = found[n] end
end

local stale, writer = {}, {}
for n = 1, #seen, 4 do
  local commit, id, version = seen[n], seen[n + 1], seen[n + 2]
  local head = heads[id]
  local isAsSeen = version == '' and not head or version ~= '' and head and head:sub(1, #version) == version
  if not isAsSeen or writer[id] and not stale[writer[id]] then
    stale[commit] = stale[commit] or {}
    table.insert(stale[commit], id)
  elseif seen[n + 3] then
    writer[id] = commit
  end
end

-- A record is written at most once in a group, so the commands commute, and each key gets them in bulk.
local function apply(command, rows, width, argumentsOf)
  local byKey = {}
  for n = 1, #rows, width do
    if not stale[rows[n]] then
      local key, first, second = argumentsOf(rows, n)
      local list = byKey[key]
      if list then
        local size = #list
        list[size + 1], list[size + 2] = first, second
      else
        byKey[key] = { first, second }
      end
    end
  end
  for key, list in pairs(byKey) do
    for from = 1, #list, BULK do redis.call(command, KEYS[key], unpack(list, from, math.min(from + BULK - 1, #list))) end
  end
end
apply('HSET', tables.set, 2, function(rows, n) return 2, rows[n + 1], ARGV[3 + (n + 1) / 2] end)
apply('HDEL', tables.unset, 2, function(rows, n) return 2, rows[n + 1] end)
apply('ZADD', tables.added, 3, function(rows, n) return rows[n + 1], '0', rows[n + 2] end)
apply('ZREM', tables.removed, 3, function(rows, n) return rows[n + 1], rows[n + 2] end)

local counted, sums = tables.counted, {}
for n = 1, #counted, 4 do
  if not stale[counted[n]] then
    local key, name = counted[n + 1], counted[n + 2]
    sums[key] = sums[key] or {}
    sums[key][name] = (sums[key][name] or 0) + counted[n + 3]
  end
end
for key, byName in pairs(sums) do
  for name, sum in pairs(byName) do
    if redis.call('HINCRBY', KEYS[key], name, sum) == 0 then redis.call('HDEL', KEYS[key], name) end
  end
end

local announced, changes = tables.announced, {}
for n = 1, #announced, 2 do
  if not stale[announced[n]] then changes[#changes + 1] = announced[n + 1] end
end
local time, count = lastTime or '0', string.format('%d', (lastCount or 0) + #changes)
if #changes > 0 then
  time = string.format('%d', math.max(time, ARGV[2]))
  redis.call('XADD', changeLog, time .. '-' .. count, 'changes', table.concat(changes, ' '))
end
-- Written even by a group of duplicates, so that the WAIT which follows covers all that they saw.
redis.call('HSET', meta, 'layout', ARGV[1], 'time', time, 'count', count)

local failed, bytesLeft = {}, ${MAX_READ_BYTES}
for commit, differing in pairs(stale) do
  local actual = {}
  for n, id in ipairs(differing) do
    if bytesLeft <= 0 then break end
    local record, bytes = readRecord(records, id)
    actual[n], bytesLeft = { id, record }, bytesLeft - bytes
  end
  failed[#failed + 1] = { commit, actual }
end
return { time, count, failed }`

/** A full Redis refuses it whole. */
export const COMMIT = script('', COMMIT_BODY)
export const COMMIT_EVEN_WHEN_FULL = script('allow-oom', COMMIT_BODY)
