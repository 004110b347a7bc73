import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { page } from "./page.js";

const { API_URL, PORT } = process.env;

// A form is passed on to the API as JSON, at the same path.
async function submit(request, response) {
  const body = JSON.stringify(Object.fromEntries(new URLSearchParams(await text(request))));
  const headers = { "content-type": "application/json" };
  const answer = await fetch(API_URL + request.url, { method: "POST", headers, body });
  if (answer.ok) response.writeHead(303, { location: "/" }).end();
  else response.writeHead(answer.status, headers).end(await answer.text());
}

async function show(request, response) {
  if (request.url !== "/") return response.writeHead(404).end();
  const books = await (await fetch(`${API_URL}/books`)).json();
  response.writeHead(200, { "content-type": "text/html" }).end(page(books));
}

createServer((request, response) => {
  const handle = request.method === "POST" ? submit : show;
  handle(request, response).catch(() => response.writeHead(502).end("The API did not answer."));
}).listen(PORT);
