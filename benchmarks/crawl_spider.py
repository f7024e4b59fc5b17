"""The Scrapy spider that `benchmarks.crawl` runs: the list, then each page that it links to."""

import scrapy


class Places(scrapy.Spider):
    name = "places"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="li a", callback=self.parse_place)

    def parse_place(self, response):
        yield {
            "name": response.css("h1::text").get(),
            "cost": int(response.css("i::text").get().lstrip("$")),
            "cards": response.css("ul li::text").getall(),
        }
