import { getToken } from "next-auth/jwt";
import { cookies, headers } from "next/headers";
import type { NextRequest } from "next/server";
import type { User } from "@/lib/protocol";
import { portal } from "@/lib/server/facade";

/** Who is signed in to this browser. The database has the last word, so a new password ends a session at once. */
export async function sessionUser(): Promise<User | undefined> {
  const { accounts, sessionSecret } = portal();
  const secureCookie = (await headers()).get("x-forwarded-proto") === "https";
  const req = { cookies: await cookies(), headers: {} } as unknown as NextRequest;
  const token = await getToken({ req, secret: sessionSecret, secureCookie });
  const user = token?.sub ? await accounts.userOfSession(token.sub, token.sessionEpoch) : undefined;
  return user && { name: user.name, role: user.role };
}
