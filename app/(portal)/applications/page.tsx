import type { ReactNode } from "react";
import { ApplicationList } from "@/components/applications/application-list";

export const metadata = { title: "Applications" };

export default function Page(): ReactNode {
  return <ApplicationList />;
}
