//! What the commands report.

super::messages! {
    examples_left_to_learn(left) { "the encoder has {left} examples left to learn", "编码器还有 {left} 个示例要学习" }
}
