import { headers } from "next/headers";
import type { ReactNode } from "react";
import { objectionToPasswords } from "@/app/plain-http";
import { PublicPage } from "@/components/auth/public-page";
import { SignInForm } from "@/components/auth/sign-in-form";
import { HelpLink } from "@/components/manual/help-link";
import { HELP, manualPath } from "@/lib/client/manual-links";
import { portal } from "@/lib/server/facade";

export const metadata = { title: "Sign in" };

export default async function SignInPage(): Promise<ReactNode> {
  const { oidc, ldap } = portal().accounts.campus;
  return (
    <PublicPage title="Sign in to Gleaner">
      <SignInForm
        campusLabel={oidc?.label}
        hasDirectory={ldap !== undefined}
        objection={objectionToPasswords(await headers())}
      />
      <p className="mt-6">
        <HelpLink href={manualPath(HELP.signIn)}>Help with getting in</HelpLink>
      </p>
    </PublicPage>
  );
}
