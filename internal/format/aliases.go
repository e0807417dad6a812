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
