import { serve } from "@/app/api/serve";

export const POST = serve("submitBatch");
export const GET = serve("listBatches");
