import type { ReactNode } from "react";
import { Doorway } from "@/components/auth/doorway";
import { SignInForm } from "@/components/auth/sign-in-form";
import { portal } from "@/lib/server/facade";

export const metadata = { title: "Sign in" };

export default function SignInPage(): ReactNode {
  const { oidc, ldap } = portal().accounts.campus;
  return (
    <Doorway title="Sign in to Gleaner">
      <SignInForm campusLabel={oidc?.label} hasDirectory={ldap !== undefined} />
    </Doorway>
  );
}
