import type { ReactNode } from "react";
import { WizardPage } from "@/components/matlab/wizard";

export const metadata = { title: "MATLAB" };

export default function Page(): ReactNode {
  return <WizardPage />;
}
