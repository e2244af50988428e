import type { ReactNode } from "react";
import { ApplicationEditor } from "@/components/applications/application-editor";

export const metadata = { title: "New application" };

export default function Page(): ReactNode {
  return <ApplicationEditor />;
}
