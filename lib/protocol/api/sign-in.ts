// The public routes with which a caller gets credentials. They are not in the OpenAPI document.

import * as z from "zod";
import { text } from "../common";
import { password } from "./schemas";

export const SIGN_IN_PATHS = { token: "/api/sign-in/token", password: "/api/sign-in/password" } as const;

/** Swaps a password for an API token. */
export const tokenRequest = z.object({ name: text(200), password: text(1_024), label: text(100).min(1) });
export const tokenReply = z.object({ secret: z.string() });

/** Uses up a one-time link. */
export const passwordRequest = z.object({ secret: text(200), password });
export const passwordReply = z.object({ name: z.string() });
