"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/lib/client/hooks";
import { SHORTEST_PASSWORD, SIGN_IN_PATHS } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Problem } from "../kit/feedback";
import { Form, TextField } from "../kit/field";
import { signInAndContinue } from "./sign-in";

export function PasswordForm({ name, secret }: { name: string; secret: string }): ReactNode {
  const save = useMutation({
    async mutationFn({ password = "", repeated }: { password?: string; repeated?: string }) {
      if (password !== repeated) throw new Error("The two passwords differ.");
      await api.post(SIGN_IN_PATHS.password, { secret, password });
      await signInAndContinue(name, password);
    },
  });
  return (
    <Form className="grid gap-4" onValues={save.mutate}>
      <TextField label="Name" value={name} autoComplete="username" readOnly />
      <TextField
        label="Password"
        name="password"
        type="password"
        autoComplete="new-password"
        minLength={SHORTEST_PASSWORD}
        hint={`At least ${SHORTEST_PASSWORD} characters.`}
        required
        autoFocus
      />
      <TextField label="Repeat it" name="repeated" type="password" autoComplete="new-password" required />
      <Problem error={save.error} />
      <Button type="submit" tone="primary" disabled={save.isPending}>
        Save and sign in
      </Button>
    </Form>
  );
}
