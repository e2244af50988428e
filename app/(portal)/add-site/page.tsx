import type { ReactNode } from "react";
import { AddSite } from "@/components/sites/add-site";

export const metadata = { title: "Add a site" };

export default function Page(): ReactNode {
  return <AddSite />;
}
