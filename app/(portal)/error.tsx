"use client";

import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Empty } from "@/components/kit/feedback";

export default function Failure({ error }: { error: Error }): ReactNode {
  return (
    <Empty icon={CircleAlert} title="This page went wrong">
      <p className="text-muted wrap-anywhere">{error.message}</p>
      <Button onClick={() => location.reload()}>Load it again</Button>
    </Empty>
  );
}
