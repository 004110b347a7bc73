// Node alone: ids chosen by the client, 201 with no body, Location headers and HTML errors.
const fs = require("node:fs");
const http = require("node:http");

const FAULT = process.env.FAULT;
const data = fs.existsSync("data.json") ? JSON.parse(fs.readFileSync("data.json")) : {};
const { authors = [], books = [] } = data;
const isText = (value) => typeof value === "string" && value.trim() !== "";

function route(method, path, body) {
  const [, name, id] = path.match(/^\/(authors|books)(?:\/(\d+))?$/) ?? [];
  const table = name === "authors" ? authors : books;
  if (path === "/health") return [200, {}];
  if (!name) return [404];
  if (!id && method === "GET") return [200, { data: table }];
  if (!id && method === "POST" && name === "authors") {
    if (!Number.isSafeInteger(body?.id) || !isText(body.name)) return [400];
    if (authors.some((author) => author.id === body.id)) return [409];
    authors.push({ id: body.id, name: body.name.trim() });
    return [201];
  }
  if (!id && method === "POST") {
    if (FAULT === "refuses_all") return [400];
    if (!isText(body?.title) && FAULT === "stores_blank") {
      books.push({ id: Date.now(), title: String(body?.title), authorId: body?.authorId });
    }
    if (!isText(body?.title) || !authors.some(({ id }) => id === body.authorId)) return [422];
    const book = { id: (books.at(-1)?.id ?? 0) + 1, title: body.title, authorId: body.authorId };
    books.push(book);
    return [201, undefined, { Location: `/books/${book.id}` }];
  }
  const index = table.findIndex((record) => record.id === Number(id));
  if (index < 0) return [404];
  if (method === "GET") return [200, { data: table[index] }];
  if (method !== "DELETE" || FAULT === "no_delete") return [404];
  if (FAULT === "dies") process.exit(3);
  while (FAULT === "hangs");
  table.splice(index, 1);
  return [204];
}

http
  .createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    let body;
    try {
      body = JSON.parse(Buffer.concat(chunks));
    } catch {
      body = undefined;
    }
    const [status, answer, headers] = route(request.method, request.url.split("?")[0], body);
    if (request.method !== "GET") fs.writeFileSync("data.json", JSON.stringify({ authors, books }));
    const type = status < 400 ? "application/json" : "text/html";
    response.writeHead(status, { "Content-Type": type, ...headers });
    response.end(status < 400 ? JSON.stringify(answer) : `<pre>${http.STATUS_CODES[status]}</pre>`);
  })
  .listen(process.env.PORT, "127.0.0.1");
