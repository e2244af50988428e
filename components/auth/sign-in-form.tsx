"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../kit/button";
import { Problem } from "../kit/feedback";
import { Form, TextField } from "../kit/field";
import { signInAndContinue } from "./sign-in";

export function SignInForm(): ReactNode {
  const signIn = useMutation({
    mutationFn: ({ name = "", password = "" }: { name?: string; password?: string }) =>
      signInAndContinue(name, password),
  });
  return (
    <Form className="grid gap-4" onValues={signIn.mutate}>
      <TextField label="Name" name="name" autoComplete="username" autoCapitalize="none" required autoFocus />
      <TextField label="Password" name="password" type="password" autoComplete="current-password" required />
      <Problem error={signIn.error} />
      <Button type="submit" tone="primary" disabled={signIn.isPending}>
        Sign in
      </Button>
      <p className="text-xs text-muted">No account, or a forgotten password? An admin can send you a link.</p>
    </Form>
  );
}
