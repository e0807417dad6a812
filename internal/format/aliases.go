package format

import "slices"

// These are the names that public data sets and shops' exports give to the fields which several kinds have, as
// foldName spells them. The aliases of other fields are in their kind's file.
var (
	userAliases = []string{
		"userid", "uid", "customer", "customerid", "visitor", "visitorid", "session", "sessionid",
		"reviewerid", "memberid", "viewer", "viewerid", "用户", "用户id", "用户编号",
	}

	// weakItemAliases could as well be a title or a category.
	weakItemAliases = []string{"movie", "product", "book", "artist", "song", "track", "video", "物品", "商品"}

	itemAliases = slices.Concat(weakItemAliases, []string{
		"itemid", "iid", "movieid", "productid", "sku", "skuid", "asin", "parentasin", "isbn", "bookid", "artistid",
		"songid", "trackid", "videoid", "articleid", "animeid", "gameid", "businessid", "placeid", "recipeid",
		"goodsid", "stockcode", "物品id", "商品id", "商品编号", "电影id", "视频id",
	})

	timeAliases = []string{
		"timestamp", "ts", "date", "datetime", "unixtime", "unixreviewtime", "ratingtimestamp",
		"ratedat", "createdat", "eventtime", "invoicedate", "时间", "时间戳", "日期", "评分时间",
	}
)

// These are further names, which the first release did not know. A file that has one beside an alias must be read as it
// was, so they are fallback aliases.
var (
	userFallbacks = []string{
		"userpseudoid", "anonymoususerid", "customeruniqueid", "customeremail", "billingemail", "客户id", "会员id", "买家id",
	}
	itemFallbacks = []string{"productsku", "itemsku", "venueid", "产品id", "商品编码"}
	timeFallbacks = []string{
		"eventdate", "orderdate", "transactiondate", "purchasedate", "reviewdate", "datecreated", "tdat", "下单时间", "评论时间",
	}
)

// These are the fields' hints. A user may also be a session or an order, if a file has nothing better.
var (
	personHints = []string{
		"user", "customer", "client", "shopper", "buyer", "member", "visitor", "viewer", "reviewer", "account", "profile",
		"person", "email", "用户", "客户", "会员", "买家", "顾客",
	}
	userHints = slices.Concat(personHints, []string{"session", "order", "invoice", "basket", "transaction", "订单"})

	itemHints = []string{
		"item", "product", "sku", "article", "goods", "movie", "film", "book", "song", "track", "video", "game", "artist",
		"handle", "dish", "dishes", "商品", "产品", "物品", "电影", "图书", "歌曲",
	}
	timeHints = []string{"timestamp", "time", "datetime", "date", "created", "时间", "日期"}
)
