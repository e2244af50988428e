import { serve } from "@/app/api/serve";

export const GET = serve("getBatch");
export const PATCH = serve("editBatch");
export const DELETE = serve("purgeBatch");
