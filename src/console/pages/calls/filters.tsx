import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { ToolTotal } from '../../../calls/statistics/schemas.ts'
import { EXECUTION_STATES, STATUSES, SUBMISSION_STATES } from '../../../lifecycle/vocabulary.ts'
import { go, links, type Query } from '../../state/route.ts'
import { useChoice } from '../../state/visit.ts'
import { EXECUTION_TERMS, STATUS_TERMS } from '../../text/terms.ts'
import { Icon } from '../../ui/icon.tsx'

const SEARCH_FIELDS = new Map([
  ['toolName', 'Tool'],
  ['conversationKey', 'Conversation'],
  ['runId', 'Run'],
  ['toolCallId', 'Call ID'],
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

export function Filters({ filters, tools }: { filters: Query; tools: ToolTotal[] }): VNode {
  const inMenus = MENUS.map((menu) => chosenIn(menu, filters)?.name)
  const chips = Object.entries(filters).filter(([name]) => !inMenus.includes(name))
  return (
    <search class="filters">
      <Search filters={filters} tools={tools} />
      {MENUS.map((menu) => (
        <MenuSelect key={menu.label} menu={menu} filters={filters} />
      ))}
      {Object.keys(filters).length > 0 && (
        <div class="chips">
          {chips.map(([name, value]) => (
            <a key={name} class="chip" title="Remove this filter" href={links.calls({ ...filters, [name]: null })}>
              <span class="muted">{SEARCH_FIELDS.get(name) ?? name}</span>
              <span>{value}</span>
              <Icon name="close" />
            </a>
          ))}
          <a href={links.calls()}>Clear filters</a>
        </div>
      )}
    </search>
  )
}

function Search({ filters, tools }: { filters: Query; tools: ToolTotal[] }): VNode {
  const [field, setField] = useChoice('field to search', 'toolName')
  const [text, setText] = useState('')

  function submit(event: Event): void {
    event.preventDefault()
    go(links.calls({ ...filters, [field]: text.trim() }))
    setText('')
  }

  return (
    <form class="search" onSubmit={submit}>
      <select aria-label="Field to search" value={field} onChange={(event) => setField(event.currentTarget.value)}>
        {[...SEARCH_FIELDS].map(([name, label]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </select>
      <input
        aria-label="Value to find"
        placeholder="Exact value"
        list={field === 'toolName' ? 'tool-names' : undefined}
        autocapitalize="off"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <datalist id="tool-names">
        {tools
          .flatMap(({ toolName }) => toolName ?? [])
          .sort()
          .map((name) => (
            <option key={name} value={name} />
          ))}
      </datalist>
    </form>
  )
}

function MenuSelect({ menu, filters }: { menu: Menu; filters: Query }): VNode {
  const chosen = chosenIn(menu, filters)

  function choose(label: string): void {
    const choice = menu.choices.find((each) => each.label === label)
    const cleared = Object.fromEntries(menu.choices.map(({ name }) => [name, null]))
    go(links.calls({ ...filters, ...cleared, ...(choice && { [choice.name]: choice.value }) }))
  }

  return (
    <select
      class={chosen && 'chosen'}
      aria-label={menu.label}
      value={chosen?.label ?? menu.unset}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      <option>{menu.unset}</option>
      {menu.choices.map(({ label }) => (
        <option key={label}>{label}</option>
      ))}
    </select>
  )
}
