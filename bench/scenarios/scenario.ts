import type { Lab } from '../lab/lab.ts'
import type { Figure } from '../report/figures.ts'

export interface Scenario {
  summary: string
  run(lab: Lab): Promise<Figure[]>
}
