import type { ReactNode } from "react";
import { ApplicationEditor } from "@/components/applications/application-editor";

export const metadata = { title: "Edit application" };

export default async function Page({ params }: { params: Promise<{ application: string }> }): Promise<ReactNode> {
  return <ApplicationEditor id={decodeURIComponent((await params).application)} />;
}
