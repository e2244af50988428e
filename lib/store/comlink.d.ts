// Comlink ships these types, but under a name that TypeScript does not find for the .mjs file.
declare module "comlink/dist/esm/node-adapter.mjs" {
  export { default } from "comlink/dist/esm/node-adapter";
}
