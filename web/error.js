export class TamisError extends Error {
  name = "TamisError";
}

/**
 * Gives what JavaScript itself threw the same class.
 * @param {string} context
 * @param {unknown} cause
 */
export function explained(context, cause) {
  const message = cause instanceof Error ? cause.message : String(cause);
  return new TamisError(`${context}: ${message}`, { cause });
}
