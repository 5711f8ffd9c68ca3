import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { ToolTotal } from '../../../calls/statistics/schemas.ts'
import { EXECUTION_STATES, STATUSES, SUBMISSION_STATES } from '../../../lifecycle/vocabulary.ts'
import { links, type Query } from '../../state/route.ts'
import { dateAndTime } from '../../text/format.ts'
import { EXECUTION_TERMS, STATUS_TERMS } from '../../text/terms.ts'
import { Icon } from '../../ui/icon.tsx'
import { type Draft, ID_FIELDS } from './draft.ts'

const CHIP_LABELS = new Map([
  ...ID_FIELDS,
  ['q', 'Text'],
  ['since', 'From'],
  ['until', 'Before'],
  ['anomaly', 'Anomaly'],
])

interface Choice {
  label: string
  name: string
  value: string
}

interface Menu {
  label: string
  unset: string
  choices: Choice[]
}

const BETWEEN = 'Between…'
const TIMES: Menu = {
  label: 'Time',
  unset: 'Any time',
  choices: [
    { label: 'Last 15 minutes', name: 'since', value: '15m' },
    { label: 'Last hour', name: 'since', value: '1h' },
    { label: 'Last 24 hours', name: 'since', value: '24h' },
    { label: 'Last 7 days', name: 'since', value: '7d' },
  ],
}

const MENUS: Menu[] = [
  {
    label: 'Status',
    unset: 'Any status',
    choices: [
      { label: 'Still open', name: 'phase', value: 'pre-terminal' },
      { label: 'Overdue', name: 'overdue', value: 'true' },
      { label: 'Ended', name: 'phase', value: 'terminal' },
      ...STATUSES.map((value) => ({ label: STATUS_TERMS[value].label, name: 'status', value })),
    ],
  },
  {
    label: 'Execution',
    unset: 'Any execution',
    choices: EXECUTION_STATES.map((value) => ({ label: EXECUTION_TERMS[value].label, name: 'execution', value })),
  },
  {
    label: 'Forwarding',
    unset: 'Any result',
    choices: SUBMISSION_STATES.map((value) => ({ label: `Result ${value}`, name: 'submission', value })),
  },
  {
    label: 'Kind of tool',
    unset: 'Any kind',
    choices: [
      { label: 'Client tools', name: 'isClientTool', value: 'true' },
      { label: 'Server tools', name: 'isClientTool', value: 'false' },
    ],
  },
]

function chosenIn({ choices }: Menu, filters: Query): Choice | undefined {
  return choices.find(({ name, value }) => filters[name] === value)
}

function changesFor({ choices }: Menu, label: string): Query {
  const choice = choices.find((each) => each.label === label)
  return {
    ...Object.fromEntries(choices.map(({ name }) => [name, null])),
    ...(choice && { [choice.name]: choice.value }),
  }
}

interface FiltersProps {
  filters: Query
  tools: ToolTotal[]
  draft: Draft
}

export function Filters({ filters, tools, draft }: FiltersProps): VNode {
  const [isTypingRange, setTypingRange] = useState(false)
  const preset = chosenIn(TIMES, filters)
  const hasRange = Boolean(filters.until || (filters.since && !preset))

  function chooseTime(label: string): void {
    setTypingRange(label === BETWEEN)
    if (label === BETWEEN) return
    // The choice takes the place of a range that was being typed.
    for (const input of draft.form.current?.querySelectorAll<HTMLInputElement>('.range input') ?? []) input.value = ''
    draft.apply({ ...changesFor(TIMES, label), until: null })
  }

  function submit(event: Event): void {
    event.preventDefault()
    draft.apply()
  }

  return (
    <search>
      <form ref={draft.form} class="filters" onSubmit={submit}>
        <div class="search">
          <input
            name="text"
            aria-label="Search"
            placeholder="Key, call ID, conversation, user, tool or any text"
            list="tool-names"
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
          />
          <button type="submit" class="button">
            <Icon name="search" /> Find
          </button>
          <datalist id="tool-names">
            {tools
              .flatMap(({ toolName }) => toolName ?? [])
              .sort()
              .map((name) => (
                <option key={name} value={name} />
              ))}
          </datalist>
        </div>
        <MenuSelect
          menu={TIMES}
          chosen={isTypingRange || hasRange ? BETWEEN : preset?.label}
          last={BETWEEN}
          onChoose={chooseTime}
        />
        {(isTypingRange || hasRange) && (
          <div class="range">
            <label>
              From <input type="datetime-local" name="since" />
            </label>
            <label>
              Before <input type="datetime-local" name="until" />
            </label>
            <button type="submit" class="button">
              Apply
            </button>
          </div>
        )}
        <div class="menus">
          {MENUS.map((menu) => (
            <MenuSelect
              key={menu.label}
              menu={menu}
              chosen={chosenIn(menu, filters)?.label}
              onChoose={(label) => draft.apply(changesFor(menu, label))}
            />
          ))}
        </div>
        {Object.keys(filters).length > 0 && <Chips filters={filters} draft={draft} />}
      </form>
    </search>
  )
}

function Chips({ filters, draft: { guess, apply } }: Omit<FiltersProps, 'tools'>): VNode {
  const inMenus = [TIMES, ...MENUS].map((menu) => chosenIn(menu, filters)?.name)
  const chips = Object.entries(filters).filter(([name]) => !inMenus.includes(name))
  const isTime = (name: string, value: string): boolean =>
    ['since', 'until'].includes(name) && /T.*Z$/.test(value) && Date.parse(value) > 0
  return (
    <div class="chips">
      {chips.map(([name, value]) => (
        <button
          key={name}
          type="button"
          class="chip"
          title="Remove this filter"
          onClick={() => apply({ [name]: null })}
        >
          <span class="muted">{CHIP_LABELS.get(name) ?? name}</span>
          <span>{value && isTime(name, value) ? dateAndTime(value) : value}</span>
          <Icon name="close" />
        </button>
      ))}
      {guess && guess.name !== 'q' && filters[guess.name] === guess.text && (
        <button type="button" class="link" onClick={() => apply({ [guess.name]: null, q: guess.text })}>
          Search for it as text instead
        </button>
      )}
      <a href={links.calls()}>Clear filters</a>
    </div>
  )
}

interface MenuSelectProps {
  menu: Menu
  chosen: string | undefined
  /** One more choice, which is no filter by itself. */
  last?: string
  onChoose(label: string): void
}

function MenuSelect({ menu, chosen, last, onChoose }: MenuSelectProps): VNode {
  return (
    <select
      class={chosen && 'chosen'}
      aria-label={menu.label}
      value={chosen ?? menu.unset}
      onChange={(event) => onChoose(event.currentTarget.value)}
    >
      <option>{menu.unset}</option>
      {menu.choices.map(({ label }) => (
        <option key={label}>{label}</option>
      ))}
      {last && <option>{last}</option>}
    </select>
  )
}
