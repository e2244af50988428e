import type { ReactNode } from "react";
import { SubmitPage } from "@/components/submit/submit-page";

export const metadata = { title: "New batch" };

export default function Page(): ReactNode {
  return <SubmitPage />;
}
