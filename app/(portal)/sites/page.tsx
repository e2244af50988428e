import type { ReactNode } from "react";
import { SiteList } from "@/components/sites/site-list";

export const metadata = { title: "Sites" };

export default function Page(): ReactNode {
  return <SiteList />;
}
