import type { ReactNode } from "react";
import { Doorway } from "@/components/auth/doorway";
import { LinkButton } from "@/components/kit/button";

export default function NotFound(): ReactNode {
  return (
    <Doorway title="There is no such page">
      <LinkButton href="/">Go to your batches</LinkButton>
    </Doorway>
  );
}
