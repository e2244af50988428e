export { serveUpload as DELETE, serveUpload as HEAD, serveUpload as PATCH } from "@/app/api/serve";
