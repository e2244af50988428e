import type { ReactNode } from "react";
import { Dashboard } from "@/components/pool/dashboard";

export const metadata = { title: "Pool" };

export default function Page(): ReactNode {
  return <Dashboard />;
}
