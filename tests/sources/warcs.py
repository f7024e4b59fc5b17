"""WARC files for tests. warcio writes the records, so that the reader is held to another's idea of them."""

from io import BytesIO

from warcio.warcwriter import WARCWriter

DATE = "2024-05-06T07:08:09Z"


def record(url, body, *headers, status="200 OK", kind="response", gzip=True, warc=None):
    """One record's bytes. `headers` are lines of the HTTP head; a page is HTML unless they say otherwise."""
    body = body.encode() if isinstance(body, str) else body
    if not any(each.startswith("Content-Type") for each in headers):
        headers = ("Content-Type: text/html", *headers)
    first = "GET / HTTP/1.1" if kind == "request" else f"HTTP/1.1 {status}"
    head = "".join(f"{line}\r\n" for line in (first, *headers, ""))
    block = body if kind == "resource" else head.encode() + body
    writer = WARCWriter(out := BytesIO(), gzip=gzip)
    writer.write_record(
        writer.create_warc_record(
            url,
            kind,
            BytesIO(block),
            len(block),
            "text/html" if kind == "resource" else "",
            warc_headers_dict={"WARC-Date": DATE, **(warc or {})},
        )
    )
    return out.getvalue()


def chunked(body, size=7):
    pieces = [body[at : at + size] for at in range(0, len(body), size)]
    return b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in [*pieces, b""])


def spoiled(data):
    """The same length, with some bytes in the middle changed."""
    at = len(data) * 3 // 4
    return data[:at] + bytes(each ^ 0x15 for each in data[at : at + 8]) + data[at + 8 :]
