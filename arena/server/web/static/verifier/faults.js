// The two ways in which a file fails.

/** The file cannot be judged: it is no transcript, or is past a limit. */
export class Unreadable extends Error {}

/** The file is a transcript, and breaks the protocol. */
export class Violation extends Error {}

export function demand(condition, otherwise) {
  if (!condition) throw new Violation(otherwise);
}
