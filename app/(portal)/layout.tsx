import type { ReactNode } from "react";
import { ToSignIn } from "@/components/auth/to-sign-in";
import { Shell } from "@/components/shell/shell";
import { sessionUser } from "../session";

/** The pages hold no data of their own: all of it comes from the API, which checks every call. */
export default async function PortalLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const user = await sessionUser();
  return user ? <Shell user={user}>{children}</Shell> : <ToSignIn />;
}
