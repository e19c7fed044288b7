//! Why an upstream, Redis or the LLM can't be used, and what to do about it.

super::messages! {
    cannot_connect(what, cause) { "{what} doesn't work: {cause}", "{what} 不可用：{cause}" }
    hint_and_cause(hint, cause) { "{hint} ({cause})", "{hint}（{cause}）" }
    no_answer_within(seconds) { "no answer within {seconds} s", "{seconds} 秒内没有回应" }
    name_does_not_resolve(cause) { "its name doesn't resolve: {cause}", "域名无法解析：{cause}" }
    name_is_being_looked_up() { "its name is still being looked up", "域名还在解析中" }
    health_path_answers(status) {
        "gateway.health_path answers with status {status}",
        "gateway.health_path 返回了状态码 {status}"
    }
    gave_no_http_answer() {
        "it gave no HTTP answer; is this the right port?",
        "它没有给出 HTTP 回应，请确认端口是否正确"
    }
    speaks_no_tls() {
        "it doesn't speak TLS on this port; is the URL meant to start with http://?",
        "这个端口不支持 TLS，请确认地址是否应以 http:// 开头"
    }
    issuer_unknown() {
        "its certificate is from a CA that isn't trusted; name that CA in gateway.ca_file",
        "签发它的证书的 CA 不受信任，请把这个 CA 写进 gateway.ca_file"
    }
    issuer_is_another() {
        "its certificate is from another CA than the trusted one of that name",
        "签发它的证书的 CA 与受信任的 CA 同名，但不是同一个"
    }
    certificate_is_v1() {
        "its certificate is X.509 v1; issue a v3 one with a subjectAltName",
        "它的证书是 X.509 v1，请签发带 subjectAltName 的 v3 证书"
    }
    certificate_lacks_host() {
        "its certificate has no subjectAltName for this host; a common name isn't enough",
        "它的证书的 subjectAltName 里没有这个主机名，只写在通用名称里是不够的"
    }
    certificate_is_a_ca() {
        "its certificate is a CA's; issue it one of its own",
        "它用的是 CA 的证书，请为它单独签发一张"
    }
    check_the_connection() {
        "check the setting, and that this machine can reach that server",
        "请检查配置，并确认本机能访问该服务器"
    }
    check_redis() {
        "check the address and the password, and that this is a Redis that takes writes; a private CA goes in history.redis_ca_file",
        "请检查地址和密码，并确认它是可以写入的 Redis；私有 CA 的证书写在 history.redis_ca_file"
    }
    check_llm_address() {
        "check that this machine can reach llm.url, and whether it should start with http:// or https://",
        "请确认本机能访问 llm.url，并检查它应以 http:// 还是 https:// 开头"
    }
    check_llm_call() {
        "the server was reached, and refused the call; check the key, llm.model, llm.extra_body and the path in llm.url",
        "已连上服务器，但它拒绝了请求；请检查密钥、llm.model、llm.extra_body 和 llm.url 里的路径"
    }
    check_llm_protocol() {
        "the answer was no chat completion; llm.url must be an OpenAI-compatible API, and mostly ends in /v1",
        "返回的内容不是对话补全；llm.url 应是兼容 OpenAI 的接口，通常以 /v1 结尾"
    }
    check_llm_answer() {
        "the model must answer with one type; switch its thinking off in llm.extra_body, or mend llm.prompt",
        "大模型应只回答一个类型；请在 llm.extra_body 里关闭思考模式，或者修改 llm.prompt"
    }
    check_llm_server() {
        "the server was reached, and can't take the call now; look at its load and its log",
        "已连上服务器，但它现在无法处理请求；请查看它的负载和日志"
    }
}
