// The public routes with which a caller gets credentials. They are not in the OpenAPI document.

import * as z from "zod";
import { Refusal } from "@/lib/model";
import { text } from "../common";

export const SIGN_IN_PATHS = {
  token: "/api/sign-in/token",
  password: "/api/sign-in/password",
  change: "/api/sign-in/change",
  begin: "/api/sign-in/begin",
  collect: "/api/sign-in/collect",
} as const;
/** The page on which a user approves a sign-in that they have begun in a terminal. */
export const APPROVAL_PAGE = "/approve";
export const SHORTEST_PASSWORD = 10;

export const USUAL_TOKEN_DAYS = 90;
export const tokenDays = z.number().positive().max(366).default(USUAL_TOKEN_DAYS);

export const signInRequest = z.object({ name: text(200), password: text(1_024) });

/** Swaps a password for an API token. */
export const tokenRequest = signInRequest.extend({ label: text(100).min(1), days: tokenDays });

/** Asks for an API token, which a user who is signed in to a browser may then approve. */
export const beginRequest = tokenRequest.pick({ label: true, days: true });
export interface BegunSignIn {
  /** For the user to compare, or to type. */
  code: string;
  /** With which the token is collected. */
  secret: string;
}
export const collectRequest = z.object({ secret: text(200) });

/** Uses up a one-time link. */
export const passwordRequest = z.object({
  secret: text(200),
  password: text(1_024).min(SHORTEST_PASSWORD, `must have at least ${SHORTEST_PASSWORD} characters`),
});

/** Swaps the present password for a new one. */
export const changeRequest = signInRequest.extend({
  newPassword: passwordRequest.shape.password,
  endsTokens: z.boolean().default(true),
});
export type PasswordChange = z.infer<typeof changeRequest>;

export const CAMPUS_PASSWORD =
  "This account has no password here. It signs in through the campus, so change the password of your campus account, where you would for e-mail.";

/** By code, since a campus sign-in comes back through an address, which must not be able to put words on the page. */
export const SIGN_IN_REFUSALS = {
  "not-a-member": "Your campus account is not in a group that may use this pool.",
  "groups-unknown":
    "You are in more groups than the campus lists at sign-in, and the portal could not ask it for them. Try again, or tell an admin.",
  disabled: "Your account has been disabled. An admin can enable it.",
  "no-name": "The campus did not give a name that can be used here. Tell an admin.",
  "name-taken": "Another account here already has your name. Tell an admin.",
} as const;

export class SignInRefusal extends Refusal {
  constructor(readonly reason: keyof typeof SIGN_IN_REFUSALS) {
    super("forbidden", SIGN_IN_REFUSALS[reason]);
  }
}
