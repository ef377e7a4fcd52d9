import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/memwell/http/static",
    emptyOutDir: true,
    modulePreload: false,
    license: { fileName: "LICENSES.md" },
  },
});
