import { isUnknownAuthority } from "@/lib/model";

/** The agent cannot go on. */
export class Fatal extends Error {
  constructor(
    message: string,
    readonly exitCode = 1,
  ) {
    super(message);
  }
}

/** The job's own fault: no other machine would do better. */
export class Unrunnable extends Error {}

export const commandTooLong = (): Unrunnable =>
  new Unrunnable("The arguments and the environment are too long for the system");

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export const withTrustAdvice = (cause: string): string =>
  isUnknownAuthority(cause) ? `${cause}; give --ca the PEM file of the authority that signed it` : cause;
