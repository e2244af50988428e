import type { ReactNode } from "react";
import { BatchList } from "@/components/batches/batch-list";

export const metadata = { title: "Batches" };

export default function Page(): ReactNode {
  return <BatchList />;
}
