import type { ReactNode } from "react";
import { LinkButton } from "@/components/kit/button";
import { Empty } from "@/components/kit/feedback";

export default function NotFound(): ReactNode {
  return (
    <Empty title="There is no such page.">
      <LinkButton href="/">Go to your batches</LinkButton>
    </Empty>
  );
}
