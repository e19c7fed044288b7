"""Makes tens of millions of distinct Chinese questions, as requests and as lines of the decision log.

JSON is put together as text, since `json.dumps` would be slower than the server. No word needs escaping.
"""

import hashlib
import math
from collections.abc import Sized
from datetime import UTC, datetime

PERIODS = [
    *"今年 去年 本月 上个月 本周 上周 昨天 本季度 上季度 上半年 下半年 最近30天 近三年".split(),
    *(f"{year}年{month}月" for year in (2023, 2024, 2025) for month in range(1, 13)),
]
CITIES = """北京 上海 广州 深圳 杭州 南京 苏州 成都 重庆 武汉 西安 天津 长沙 郑州 青岛 济南 合肥 福州
厦门 昆明 贵阳 南宁 海口 沈阳 大连 长春 哈尔滨 石家庄 太原 兰州 银川 西宁 乌鲁木齐 呼和浩特 南昌 宁波
无锡 佛山 东莞 温州""".split()
PRODUCTS = """冰箱 空调 洗衣机 电视 手机 平板 耳机 牛奶 酸奶 啤酒 白酒 咖啡 茶叶 零食 粮油 生鲜 女装 男装
童装 运动鞋 箱包 护肤品 彩妆 家具 灯具 厨具 玩具 文具 图书 保健品""".split()
METRICS = """销售额 销量 毛利 毛利率 净利润 订单数 客单价 退货率 库存金额 周转天数 复购率 转化率 回款额
应收账款 折扣率 缺货率 采购成本 物流费用 投诉量 新客数""".split()
DIMENSIONS = "门店 渠道 品牌 供应商 区县 销售员 客户等级 仓库 支付方式 会员类型 促销活动 价格带".split()
# What stands before the period, between the product and the dimension, before the metric, and after it.
FORMS = [
    ("", "各", "的", "是多少", "DataQuery"),
    ("查一下", "按", "统计的", "", "DataQuery"),
    ("", "哪个", "的", "最高", "DataQuery"),
    ("列出", "每个", "的", "和同比", "DataQuery"),
    ("帮我看看", "不同", "的", "排名", "DataQuery"),
    ("", "前十个", "的", "合计", "DataQuery"),
    ("对比", "各", "的", "占比", "DataQuery"),
    ("为什么", "部分", "的", "下降了", "AnalysisBreak"),
    ("分析一下", "各", "的", "波动的原因", "AnalysisBreak"),
    ("", "的报表里，分", "的", "口径是怎么定义的", "Knowledge"),
]
PARTS: list[Sized] = [PERIODS, CITIES, PRODUCTS, DIMENSIONS, METRICS, FORMS]
DISTINCT = math.prod(map(len, PARTS))
# A prime, so that stepping by it reaches every question once.
STRIDE = 15_485_863
TURNS = 3
SUBJECTS = [hashlib.sha256(b"%d" % number).hexdigest()[:32] for number in range(20)]


def question(number: int) -> tuple[str, str, str]:
    """Its text, its tokens as JSON, and the type that its form asks for."""
    rest, form = divmod(number * STRIDE % DISTINCT, len(FORMS))
    rest, metric_at = divmod(rest, len(METRICS))
    rest, dimension_at = divmod(rest, len(DIMENSIONS))
    rest, product = divmod(rest, len(PRODUCTS))
    period, city = divmod(rest, len(CITIES))
    opening, each, of, ending, kind = FORMS[form]
    dimension, metric = DIMENSIONS[dimension_at], METRICS[metric_at]
    start = f"{opening}{PERIODS[period]}{CITIES[city]}{PRODUCTS[product]}{each}"
    tokens = (
        f'[{{"text":"{dimension}","type":"DIMENSION","startIndex":{len(start)},"tableField":"{dimension}"}},'
        f'{{"text":"{metric}","type":"METRIC","startIndex":{len(start + dimension + of)},'
        f'"tableField":"{metric}"}}]'
    )
    return f"{start}{dimension}{of}{metric}{ending}", tokens, kind


def session_id(conversation: int) -> str:
    return f"{(conversation + 1) * 0x9E3779B97F % 16**11:011x}"


def request(text: str, tokens: str, conversation: int | None) -> str:
    subject = SUBJECTS[(conversation or 0) % len(SUBJECTS)]
    session = "" if conversation is None else session_id(conversation)
    return (
        f'{{"sentence":{{"query":"{text}","subjectId":"{subject}","editable":true,"tokens":{tokens}}},'
        f'"queryType":"DataQuery","sessionId":"{session}","isolatedConversation":false,"preview":false}}'
    )


def live_request(number: int) -> str:
    """A thousand conversations go on at a time."""
    text, tokens, _ = question(number)
    return request(text, tokens, number // (1000 * TURNS) * 1000 + number % 1000)


def log_lines(conversation: int, time: float, suffix: str = "") -> str:
    """All its turns. `suffix` is added to the first question. One decision in 23 is unsure."""
    when = datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
    lines, history = "", list[str]()
    for number in range(conversation * TURNS, (conversation + 1) * TURNS):
        text, tokens, kind = question(number)
        text += "" if history else suffix
        lines += (
            f'{{"version":1,"id":"{number:016x}","time":"{when}","path":"/preprocess",'
            f'"revision":"1833008ffefc","incoming":"DataQuery","final":"{kind}","file":"30-guess.rule",'
            f'"line":10,"observed":false,"confidence":{"0.97" if number % 23 else "0.55"},'
            f'"request":{request(text, tokens, conversation)},"entry":"preprocess",'
            f'"history":[{",".join(history)}],"headers":{{}},"engineCode":null,"llm":null}}\n'
        )
        history.insert(0, f'{{"id":"{number:016x}","question":"{text}","type":"{kind}"}}')
    return lines
