import { signIn } from "next-auth/react";

/** Goes on to the page that the user was after, if it is one of this portal's. */
export async function signInAndContinue(name: string, password: string): Promise<void> {
  const result = await signIn("credentials", { name, password, redirect: false, callbackUrl: "/" });
  if (!result || result.error) throw new Error(result?.error ?? "The portal did not answer.");
  const next = new URL(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  location.assign(next.origin === location.origin ? next.href : "/");
}
