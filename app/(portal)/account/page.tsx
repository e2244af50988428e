import type { ReactNode } from "react";
import { Tokens } from "@/components/users/tokens";

export const metadata = { title: "API tokens" };

export default function Page(): ReactNode {
  return <Tokens />;
}
