import type { ReactNode } from "react";
import { SubmitForm } from "@/components/submit/submit-form";

export const metadata = { title: "New batch" };

export default function Page(): ReactNode {
  return <SubmitForm />;
}
