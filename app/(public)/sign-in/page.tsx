import type { ReactNode } from "react";
import { Doorway } from "@/components/auth/doorway";
import { SignInForm } from "@/components/auth/sign-in-form";

export const metadata = { title: "Sign in" };

export default function SignInPage(): ReactNode {
  return (
    <Doorway title="Sign in to Gleaner">
      <SignInForm />
    </Doorway>
  );
}
