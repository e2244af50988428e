import { serve } from "@/app/api/serve";

export const POST = serve("uploadFile");
export const DELETE = serve("purgeUploads");
