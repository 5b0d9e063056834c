import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the station's content security policy allows no font from a data: address
    license: { fileName: "licences.md" },
  },
});
