import { serve } from "@/app/api/serve";

export const POST = serve("uploadSmallFiles");
