// Every word of the interface, in English and Chinese.

const STRINGS = {
  neutral: ["Neutral", "中性"],
  anger: ["Anger", "愤怒"],
  disgust: ["Disgust", "厌恶"],
  fear: ["Fear", "恐惧"],
  joy: ["Joy", "喜悦"],
  sadness: ["Sadness", "悲伤"],
  surprise: ["Surprise", "惊讶"],
  emotion: ["Emotion", "情绪"],
  causes: ["Causes", "原因"],
  cause_words: ["Cause words", "原因词语"],
  cause_type: ["Cause type", "原因类型"],
  event: ["Event", "事件"],
  opinion: ["Opinion", "观点"],
  emotional_influence: ["Emotional influence", "情绪感染"],
  self_reflection: ["Self-reflection", "自我反思"],
  greeting: ["Greeting", "问候"],
  cause_modality: ["Cues", "线索"],
  t: ["Text", "文本"],
  a: ["Audio", "音频"],
  v: ["Video", "视频"],
  confidence: ["Confidence", "把握"],

  conversations: ["Conversations", "对话列表"],
  guidelines: ["Guidelines", "标注指南"],
  otherLanguage: ["中文", "English"],
  yourWork: ["{0}’s conversations", "{0} 的对话"],
  queue: ["Adjudication queue", "待裁定的对话"],
  emptyQueue: [
    "Nothing to decide. A conversation comes here once its annotators have finished and a vote is split.",
    "暂无待裁定的对话。标注员全部完成且意见不一致时，对话会出现在这里。",
  ],
  team: ["Annotators", "标注员"],
  progress: ["{0} of {1} finished", "已完成 {0} / {1}"],
  continue: ["Continue", "继续标注"],
  finished: ["Finished", "已完成"],
  started: ["In progress", "进行中"],
  waiting: ["To do", "未开始"],
  sentBack: ["Sent back", "已退回"],
  sentBackNote: ["Sent back for checking. {0}", "已退回，请复查。{0}"],
  open: [
    "Qualifying round: label these first. You need {0}% on emotions and on causes.",
    "资格测试：请先标注以下对话。情绪和原因均需达到 {0}%。",
  ],
  passed: [
    "You passed the qualifying round: {1}% on emotions, {2}% on causes.",
    "你已通过资格测试：情绪 {1}%，原因 {2}%。",
  ],
  failed: [
    "You scored {1}% on emotions and {2}% on causes, and need {0}% on each. Ask for another try.",
    "你的成绩为情绪 {1}%、原因 {2}%，两项均需达到 {0}%。可申请重新测试。",
  ],
  edit: ["Edit", "编辑"],
  save: ["Save", "保存"],
  staleGuidelines: [
    "Not saved: the guidelines were changed elsewhere. Copy your text, then reload.",
    "未保存：指南已在别处修改。请复制你的文字后刷新页面。",
  ],

  turn: ["Turn {0}", "第 {0} 句"],
  cause: ["cause", "原因"],
  noCause: ["no cause", "无原因"],
  causeHint: ["Click a turn’s “cause”, or select its words.", "点击某句的“原因”，或选中其中的词语。"],
  neutralHasNoCause: ["A neutral turn has no cause.", "中性语句没有原因。"],
  remove: ["Remove", "移除"],
  split: ["Split", "有分歧"],
  votes: ["Votes", "各人的标注"],
  splitOn: ["No majority on: {0}", "未形成多数：{0}"],
  majority: ["Decided by majority.", "已由多数票决定。"],
  take: ["Take", "采用"],
  modelLabelled: ["Model-labelled", "模型标注"],
  accept: ["Accept", "接受"],
  undo: ["Undo", "撤销"],
  redo: ["Redo", "重做"],
  finish: ["Finish", "完成"],
  incomplete: ["Turn {0} is not fully labelled yet.", "第 {0} 句尚未标注完整。"],
  play: ["Play", "播放"],
  position: ["Position", "播放位置"],
  unplayable: ["This clip is missing, or this browser cannot play it.", "片段缺失，或浏览器无法播放。"],
  saved: ["Saved", "已保存"],
  saving: ["Saving…", "保存中…"],
  unsaved: ["Not saved", "未保存"],
  retrying: [
    "Your last changes are not saved. Keep this page open: it is trying again. ({0})",
    "最近的修改尚未保存。请不要关闭页面，正在重试。（{0}）",
  ],
  refused: ["Your change to turn {0} was not saved. {1}", "第 {0} 句的修改未保存。{1}"],
  conflict: ["It was changed in another tab; that version is shown.", "该句已在另一个标签页中修改，现显示该版本。"],
  unreachable: ["The server does not answer.", "服务器无响应。"],
  401: ["Your link no longer works. Ask for the new one.", "链接已失效，请索取新链接。"],
  404: ["This is not part of your work.", "这不属于你的任务。"],

  keyTurn: ["turn", "切换语句"],
  keyAim: ["aim", "移动目标"],
  keyCause: ["mark cause", "标为原因"],
  keyWords: ["words", "选词"],
  keyNext: ["next to do", "下一待标句"],
  keyPlay: ["play", "播放"],
  keyClear: ["clear", "清除"],
  keyEnd: ["move the end", "移动终点"],
  keyStart: ["move the start", "移动起点"],
  keyDone: ["done", "完成"],
};

const preferred = localStorage.getItem("language") ?? navigator.language;
export const language = preferred.startsWith("zh") ? "zh" : "en";

export function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

// A project's own items and choices have no translation, and are shown as they are written.
export function say(key, ...values) {
  if (!Object.hasOwn(STRINGS, key)) return String(key);
  return STRINGS[key][language === "zh" ? 1 : 0].replace(/\{(\d)\}/g, (_, index) => values[index]);
}
