export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300
}

export function isTransient(status: number): boolean {
  return status === 408 || status === 429 || status >= 500
}
