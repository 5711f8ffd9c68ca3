ARG NODE_IMAGE=node:26-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src src
RUN npm run build && npm ci --ignore-scripts --omit=dev

FROM ${NODE_IMAGE}
# DATA_DIR stays unset, so that a container which was given no store refuses to start.
ENV NODE_ENV=production HOST=0.0.0.0 SHUTDOWN_DELAY=5s
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/toolhook \
  && install -d -o 1000 -g 1000 -m 700 /data
# The image's `node` user, by number, which Kubernetes needs to see that it is not root.
USER 1000:1000
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${/^\\W*?(\\d+)/.exec(process.env.PORT)?.[1] ?? 8080}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["toolhook"]
CMD ["serve"]
