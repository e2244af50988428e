import type { ReactNode } from "react";
import { MachinePage } from "@/components/machines/machine-page";

export const metadata = { title: "Machine" };

export default async function Page({ params }: { params: Promise<{ machine: string }> }): Promise<ReactNode> {
  return <MachinePage name={decodeURIComponent((await params).machine)} />;
}
