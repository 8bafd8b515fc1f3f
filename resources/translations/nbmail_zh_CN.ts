<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN" sourcelanguage="en">
  <context>
    <name>nbmail</name>
    <message>
      <source>&amp;About nbmail</source>
      <translation>关于 nbmail(&amp;A)</translation>
    </message>
    <message>
      <source>&amp;Accounts</source>
      <translation>账户(&amp;A)</translation>
    </message>
    <message>
      <source>&amp;Accounts…</source>
      <translation>账户(&amp;A)…</translation>
    </message>
    <message>
      <source>&amp;Back up library…</source>
      <translation>备份邮件库(&amp;B)…</translation>
    </message>
    <message>
      <source>&amp;Cancel the running job</source>
      <translation>取消正在进行的任务(&amp;C)</translation>
    </message>
    <message>
      <source>&amp;Categories…</source>
      <translation>分类(&amp;C)…</translation>
    </message>
    <message>
      <source>&amp;Check for new mail</source>
      <translation>收取新邮件(&amp;C)</translation>
    </message>
    <message>
      <source>&amp;Edit</source>
      <translation>编辑(&amp;E)</translation>
    </message>
    <message>
      <source>&amp;Export this view…</source>
      <translation>导出当前视图(&amp;E)…</translation>
    </message>
    <message>
      <source>&amp;File</source>
      <translation>文件(&amp;F)</translation>
    </message>
    <message>
      <source>&amp;Get started</source>
      <translation>开始使用(&amp;G)</translation>
    </message>
    <message>
      <source>&amp;Help</source>
      <translation>帮助(&amp;H)</translation>
    </message>
    <message>
      <source>&amp;Import mail…</source>
      <translation>导入邮件(&amp;I)…</translation>
    </message>
    <message>
      <source>&amp;Keyboard shortcuts</source>
      <translation>键盘快捷键(&amp;K)</translation>
    </message>
    <message>
      <source>&amp;Label all in this view</source>
      <translation>标记当前视图的全部邮件(&amp;L)</translation>
    </message>
    <message>
      <source>&amp;Language</source>
      <translation>语言 / Language(&amp;L)</translation>
    </message>
    <message>
      <source>&amp;Message</source>
      <translation>邮件(&amp;M)</translation>
    </message>
    <message>
      <source>&amp;Quit</source>
      <translation>退出(&amp;Q)</translation>
    </message>
    <message>
      <source>&amp;Reading pane</source>
      <translation>阅读窗格(&amp;R)</translation>
    </message>
    <message>
      <source>&amp;Remove from library…</source>
      <translation>从邮件库移除(&amp;R)…</translation>
    </message>
    <message>
      <source>&amp;Restore library…</source>
      <translation>恢复邮件库(&amp;R)…</translation>
    </message>
    <message>
      <source>&amp;Search</source>
      <translation>搜索(&amp;S)</translation>
    </message>
    <message>
      <source>&amp;Settings…</source>
      <translation>设置(&amp;S)…</translation>
    </message>
    <message>
      <source>&amp;Text, HTML, headers or source</source>
      <translation>切换文本、HTML、邮件头、源码(&amp;T)</translation>
    </message>
    <message>
      <source>&amp;View</source>
      <translation>视图(&amp;V)</translation>
    </message>
    <message>
      <source>&amp;Vocabulary…</source>
      <translation>词表(&amp;V)…</translation>
    </message>
    <message>
      <source>(no sender)</source>
      <translation>（无发件人）</translation>
    </message>
    <message>
      <source>(no subject)</source>
      <translation>（无主题）</translation>
    </message>
    <message>
      <source>(removed from the library)</source>
      <translation>（已从邮件库移除）</translation>
    </message>
    <message>
      <source>1 folder</source>
      <translation>1 个文件夹</translation>
    </message>
    <message>
      <source>1 message</source>
      <translation>1 封邮件</translation>
    </message>
    <message>
      <source>1 message in your Inbox looks like spam.</source>
      <translation>收件箱中有 1 封邮件像是垃圾邮件。</translation>
    </message>
    <message>
      <source>1 message in your Junk may not be spam.</source>
      <translation>垃圾邮件文件夹中有 1 封可能是正常邮件。</translation>
    </message>
    <message>
      <source>1 message is no longer spam.</source>
      <translation>有 1 封邮件不再是垃圾邮件。</translation>
    </message>
    <message>
      <source>1 more message is now spam.</source>
      <translation>又有 1 封邮件被判为垃圾邮件。</translation>
    </message>
    <message>
      <source>1 sender</source>
      <translation>1 个发件人</translation>
    </message>
    <message>
      <source>A category's name needs 1 to {limit} printable characters.</source>
      <translation>分类名称须为 1 到 {limit} 个可显示的字符。</translation>
    </message>
    <message>
      <source>A command that prints a fresh OAuth2 access token, as for mutt or mbsync.</source>
      <translation>一条输出有效 OAuth2 访问令牌的命令，用法与 mutt 或 mbsync 相同。</translation>
    </message>
    <message>
      <source>A command that prints the password, such as “pass show mail”.</source>
      <translation>一条输出密码的命令，例如“pass show mail”。</translation>
    </message>
    <message>
      <source>A library can have {limit} categories.</source>
      <translation>一个邮件库最多可有 {limit} 个分类。</translation>
    </message>
    <message>
      <source>A link names one site and goes to another.</source>
      <translation>链接显示的网址与实际网址不符。</translation>
    </message>
    <message>
      <source>A link shows {displayed} but leads to {target}.</source>
      <translation>有一个链接显示为 {displayed}，实际却指向 {target}。</translation>
    </message>
    <message>
      <source>A mailing list with several authors.</source>
      <translation>有多位作者的邮件列表。</translation>
    </message>
    <message>
      <source>A mistake is a message on the wrong side of 50%. While the line still falls, more labels will help.</source>
      <translation>以 50% 为界，判错的邮件计为错误。曲线仍在下降时，继续标记就能提高准确率。</translation>
    </message>
    <message>
      <source>A muted word does not affect the score.</source>
      <translation>已停用的词语不影响评分。</translation>
    </message>
    <message>
      <source>A muted word is still counted, but does not affect any verdict.</source>
      <translation>已停用的词语仍会计数，但不影响判定。</translation>
    </message>
    <message>
      <source>A new account is read-only: nothing is moved or marked as read.</source>
      <translation>新账户默认为只读：不会移动邮件，也不会标为已读。</translation>
    </message>
    <message>
      <source>A password</source>
      <translation>密码或授权码</translation>
    </message>
    <message>
      <source>A password command</source>
      <translation>密码命令</translation>
    </message>
    <message>
      <source>A port is a number from 1 to 65535.</source>
      <translation>端口应为 1 到 65535 之间的数字。</translation>
    </message>
    <message>
      <source>A private spam filter that shows the words behind every verdict.</source>
      <translation>注重隐私的垃圾邮件过滤器，每次判定都有据可查。</translation>
    </message>
    <message>
      <source>A process that was reading mail stopped unexpectedly. The computer may be low on memory.</source>
      <translation>读取邮件的进程意外停止，可能是内存不足。</translation>
    </message>
    <message>
      <source>A rule decides the verdict on a sender's mail, unless you label the message yourself. A domain includes its subdomains. A rule never allows mail that failed sender verification.</source>
      <translation>规则决定如何判定某个发件人的邮件，但手动标记优先。域名规则也适用于子域名。未通过发件人验证的邮件不适用允许规则。</translation>
    </message>
    <message>
      <source>A search can have {limit} terms.</source>
      <translation>一次搜索最多可有 {limit} 个条件。</translation>
    </message>
    <message>
      <source>A task is still running: {activity}.</source>
      <translation>还有任务未完成：{activity}。</translation>
    </message>
    <message>
      <source>A token command (OAuth2)</source>
      <translation>令牌命令（OAuth2）</translation>
    </message>
    <message>
      <source>A wrong label often shows up here. Double-click one to open it.</source>
      <translation>标错的邮件常会出现在这里。双击即可打开。</translation>
    </message>
    <message>
      <source>Account</source>
      <translation>账户</translation>
    </message>
    <message>
      <source>Account name</source>
      <translation>账户名称</translation>
    </message>
    <message>
      <source>Accounts</source>
      <translation>账户</translation>
    </message>
    <message>
      <source>Activity</source>
      <translation>概况</translation>
    </message>
    <message>
      <source>Actually spam</source>
      <translation>实际的垃圾邮件比例</translation>
    </message>
    <message>
      <source>Add</source>
      <translation>添加</translation>
    </message>
    <message>
      <source>Add a folder…</source>
      <translation>添加文件夹…</translation>
    </message>
    <message>
      <source>Add an IMAP account…</source>
      <translation>添加 IMAP 账户…</translation>
    </message>
    <message>
      <source>Add an account</source>
      <translation>添加账户</translation>
    </message>
    <message>
      <source>Add an account…</source>
      <translation>添加账户…</translation>
    </message>
    <message>
      <source>Add each verdict as an X-Nbmail header, for a mail client's rules</source>
      <translation>将判定写入 X-Nbmail 邮件头，供邮件客户端的规则使用</translation>
    </message>
    <message>
      <source>Add files…</source>
      <translation>添加文件…</translation>
    </message>
    <message>
      <source>Add the files or folders that hold your mail.</source>
      <translation>请添加存放邮件的文件或文件夹。</translation>
    </message>
    <message>
      <source>Add to the applications menu</source>
      <translation>添加到应用程序菜单</translation>
    </message>
    <message>
      <source>Add-on settings…</source>
      <translation>附加组件设置…</translation>
    </message>
    <message>
      <source>Added by you</source>
      <translation>手动添加</translation>
    </message>
    <message>
      <source>Added from</source>
      <translation>来源</translation>
    </message>
    <message>
      <source>Address</source>
      <translation>地址</translation>
    </message>
    <message>
      <source>Address book</source>
      <translation>通讯录</translation>
    </message>
    <message>
      <source>Address or domain</source>
      <translation>地址或域名</translation>
    </message>
    <message>
      <source>Advanced</source>
      <translation>高级</translation>
    </message>
    <message>
      <source>After {operator}: comes one of: {choices}.</source>
      <translation>{operator}: 后面只能是：{choices}。</translation>
    </message>
    <message>
      <source>Against ◂ ▸ For</source>
      <translation>反对 ◂ ▸ 支持</translation>
    </message>
    <message>
      <source>Aggressive</source>
      <translation>严格</translation>
    </message>
    <message>
      <source>All</source>
      <translation>全部</translation>
    </message>
    <message>
      <source>All files (*)</source>
      <translation>所有文件 (*)</translation>
    </message>
    <message>
      <source>All labels are cleared ({ham:,} non-spam and {spam:,} spam), and the filter starts from nothing.

Your mail, rules and settings stay. Undo brings the labels back.</source>
      <translation>所有标记（{ham:,} 封正常邮件，{spam:,} 封垃圾邮件）都将清除，过滤器需要重新训练。

邮件、规则和设置都会保留。撤销即可恢复标记。</translation>
    </message>
    <message>
      <source>All mail labelled spam by its folder looks like spam</source>
      <translation>按文件夹标记的垃圾邮件中，没有疑似正常邮件</translation>
    </message>
    <message>
      <source>All of this is spam</source>
      <translation>全部标为垃圾邮件</translation>
    </message>
    <message>
      <source>Allow</source>
      <translation>允许</translation>
    </message>
    <message>
      <source>Allowed</source>
      <translation>已允许</translation>
    </message>
    <message>
      <source>Alpha</source>
      <translation>Alpha</translation>
    </message>
    <message>
      <source>Alpha must be from {low:f} to {high:g}.</source>
      <translation>alpha 须在 {low:f} 到 {high:g} 之间。</translation>
    </message>
    <message>
      <source>Also counts the words that a message lacks.</source>
      <translation>邮件中没有出现的词也计入依据。</translation>
    </message>
    <message>
      <source>Also move the messages listed here</source>
      <translation>同时移动这里列出的邮件</translation>
    </message>
    <message>
      <source>Also move {messages} to Junk on the server?</source>
      <translation>是否同时在服务器上把 {messages}移入垃圾邮件文件夹？</translation>
    </message>
    <message>
      <source>Always allow</source>
      <translation>始终允许</translation>
    </message>
    <message>
      <source>Always allow {sender}</source>
      <translation>始终允许 {sender}</translation>
    </message>
    <message>
      <source>Always block</source>
      <translation>始终屏蔽</translation>
    </message>
    <message>
      <source>Always block {sender}</source>
      <translation>始终屏蔽 {sender}</translation>
    </message>
    <message>
      <source>An account's name needs 1 to {limit} printable characters.</source>
      <translation>账户名称须为 1 到 {limit} 个可显示的字符。</translation>
    </message>
    <message>
      <source>An add-on filters every account in it.</source>
      <translation>由附加组件过滤其中的所有账户。</translation>
    </message>
    <message>
      <source>An export from any mail client. You can also drop it here.</source>
      <translation>从邮件客户端导出的邮件。也可以直接拖到这里。</translation>
    </message>
    <message>
      <source>An internal error occurred while its score was being explained.</source>
      <translation>解释其评分时发生内部错误。</translation>
    </message>
    <message>
      <source>Another IMAP server</source>
      <translation>其他 IMAP 服务器</translation>
    </message>
    <message>
      <source>Another program keeps {path} busy. Close it and try again.</source>
      <translation>{path} 一直被另一个程序占用。请关闭该程序后重试。</translation>
    </message>
    <message>
      <source>Anyone can have an address there. All their mail would be spam, even from people you write to.</source>
      <translation>任何人都可以注册该域名的邮箱。这些邮箱的来信都将被判为垃圾邮件，包括你的联系人。</translation>
    </message>
    <message>
      <source>Appearance</source>
      <translation>外观</translation>
    </message>
    <message>
      <source>Apple Mail has not downloaded its text</source>
      <translation>Apple Mail 尚未下载其正文</translation>
    </message>
    <message>
      <source>Applies to</source>
      <translation>适用范围</translation>
    </message>
    <message>
      <source>Are the percentages accurate?</source>
      <translation>概率是否准确？</translation>
    </message>
    <message>
      <source>Attachments</source>
      <translation>附件</translation>
    </message>
    <message>
      <source>Automatic</source>
      <translation>自动</translation>
    </message>
    <message>
      <source>Back to the message</source>
      <translation>返回邮件</translation>
    </message>
    <message>
      <source>Back up library</source>
      <translation>备份邮件库</translation>
    </message>
    <message>
      <source>Backed up the library to {path}.</source>
      <translation>邮件库已备份到 {path}。</translation>
    </message>
    <message>
      <source>Backing up</source>
      <translation>正在备份</translation>
    </message>
    <message>
      <source>Balanced</source>
      <translation>均衡</translation>
    </message>
    <message>
      <source>Baseline</source>
      <translation>基准值</translation>
    </message>
    <message>
      <source>Below the list</source>
      <translation>列表下方</translation>
    </message>
    <message>
      <source>Bernoulli</source>
      <translation>伯努利模型</translation>
    </message>
    <message>
      <source>Beside the list</source>
      <translation>列表右侧</translation>
    </message>
    <message>
      <source>Block</source>
      <translation>屏蔽</translation>
    </message>
    <message>
      <source>Block everyone at {domain}?</source>
      <translation>要屏蔽 {domain} 的所有发件人吗？</translation>
    </message>
    <message>
      <source>Block sender</source>
      <translation>屏蔽发件人</translation>
    </message>
    <message>
      <source>Blocked</source>
      <translation>已屏蔽</translation>
    </message>
    <message>
      <source>By folder</source>
      <translation>按文件夹</translation>
    </message>
    <message>
      <source>CA file</source>
      <translation>CA 文件</translation>
    </message>
    <message>
      <source>Calibrating</source>
      <translation>正在校准</translation>
    </message>
    <message>
      <source>Calibration</source>
      <translation>概率校准</translation>
    </message>
    <message>
      <source>Calibration adjustment</source>
      <translation>校准调整</translation>
    </message>
    <message>
      <source>Can unsubscribe</source>
      <translation>可退订</translation>
    </message>
    <message>
      <source>Cancel</source>
      <translation>取消</translation>
    </message>
    <message>
      <source>Cancelled. The library is unchanged.</source>
      <translation>已取消，邮件库未作更改。</translation>
    </message>
    <message>
      <source>Cancelling…</source>
      <translation>正在取消…</translation>
    </message>
    <message>
      <source>Cannot be read</source>
      <translation>无法读取</translation>
    </message>
    <message>
      <source>Cannot create {path}: {cause}.</source>
      <translation>无法创建 {path}：{cause}。</translation>
    </message>
    <message>
      <source>Cannot find the server {host}. Check its name, and your network.</source>
      <translation>找不到服务器 {host}。请检查名称和网络。</translation>
    </message>
    <message>
      <source>Cannot open {path} for writing. Is it, or its folder, read-only?</source>
      <translation>无法写入 {path}。该文件或其所在文件夹是否为只读？</translation>
    </message>
    <message>
      <source>Cannot reach {host}: {cause}.</source>
      <translation>无法连接 {host}：{cause}。</translation>
    </message>
    <message>
      <source>Cannot read or write {path}. Is its disk full, or unplugged?</source>
      <translation>无法读写 {path}。磁盘是否已满或已断开？</translation>
    </message>
    <message>
      <source>Cannot read the CA file {path}: {cause}.</source>
      <translation>无法读取 CA 文件 {path}：{cause}。</translation>
    </message>
    <message>
      <source>Cannot read the message: {cause}.</source>
      <translation>无法读取邮件：{cause}。</translation>
    </message>
    <message>
      <source>Cannot read {name}: {cause}.</source>
      <translation>无法读取 {name}：{cause}。</translation>
    </message>
    <message>
      <source>Cannot remove {path}: {cause}.</source>
      <translation>无法删除 {path}：{cause}。</translation>
    </message>
    <message>
      <source>Cannot set up TLS with {host} on port {port} ({cause}). That port may require STARTTLS.</source>
      <translation>无法与 {host} 的 {port} 端口建立 TLS 连接（{cause}）。该端口是否需要 STARTTLS？</translation>
    </message>
    <message>
      <source>Cannot use the settings in {path}: {cause}</source>
      <translation>无法使用 {path} 中的设置：{cause}</translation>
    </message>
    <message>
      <source>Cannot write {path}: {cause}.</source>
      <translation>无法写入 {path}：{cause}。</translation>
    </message>
    <message>
      <source>Catches more spam, with more false positives.</source>
      <translation>拦截更多垃圾邮件，也更容易误判正常邮件。</translation>
    </message>
    <message>
      <source>Categories</source>
      <translation>分类</translation>
    </message>
    <message>
      <source>Categories are kinds of non-spam mail, such as Newsletters or Receipts. Label a few messages with one, and the filter suggests it for similar mail.</source>
      <translation>分类用于整理正常邮件，例如“订阅”或“收据”。为几封邮件设置分类后，过滤器会为相似的邮件推荐该分类。</translation>
    </message>
    <message>
      <source>Category</source>
      <translation>分类</translation>
    </message>
    <message>
      <source>Caught</source>
      <translation>已拦截</translation>
    </message>
    <message>
      <source>Cautious</source>
      <translation>谨慎</translation>
    </message>
    <message>
      <source>Change sensitivity…</source>
      <translation>调整灵敏度…</translation>
    </message>
    <message>
      <source>Changed verdict</source>
      <translation>判定有变</translation>
    </message>
    <message>
      <source>Changing labels</source>
      <translation>正在更改标记</translation>
    </message>
    <message>
      <source>Changing rules</source>
      <translation>正在更改规则</translation>
    </message>
    <message>
      <source>Check every</source>
      <translation>检查间隔</translation>
    </message>
    <message>
      <source>Check for new mail</source>
      <translation>收取新邮件</translation>
    </message>
    <message>
      <source>Check this source &amp;for new mail</source>
      <translation>自动导入此来源的新邮件(&amp;F)</translation>
    </message>
    <message>
      <source>Checking</source>
      <translation>正在检查</translation>
    </message>
    <message>
      <source>Choose a CA file</source>
      <translation>选择 CA 文件</translation>
    </message>
    <message>
      <source>Choose a folder of mail</source>
      <translation>选择邮件文件夹</translation>
    </message>
    <message>
      <source>Choose a provider, or enter the server name.</source>
      <translation>请选择服务商，或填写服务器名称。</translation>
    </message>
    <message>
      <source>Choose an address book</source>
      <translation>选择通讯录文件</translation>
    </message>
    <message>
      <source>Choose mail files</source>
      <translation>选择邮件文件</translation>
    </message>
    <message>
      <source>Choose the folders of “{name}” to train on before its first sync.</source>
      <translation>首次同步前，请先选择“{name}”中用于训练的文件夹。</translation>
    </message>
    <message>
      <source>Choose…</source>
      <translation>选择…</translation>
    </message>
    <message>
      <source>Choosing the next messages…</source>
      <translation>正在挑选下一批邮件…</translation>
    </message>
    <message>
      <source>Classified as spam</source>
      <translation>判为垃圾邮件</translation>
    </message>
    <message>
      <source>Clear label</source>
      <translation>清除标记</translation>
    </message>
    <message>
      <source>Cleared the label of {messages}.</source>
      <translation>已清除 {messages}的标记。</translation>
    </message>
    <message>
      <source>Click a label, or press Space, to change it.</source>
      <translation>点击标记或按空格键即可更改。</translation>
    </message>
    <message>
      <source>Click to save ({type})</source>
      <translation>点击保存（{type}）</translation>
    </message>
    <message>
      <source>Client ID</source>
      <translation>客户端 ID</translation>
    </message>
    <message>
      <source>Close</source>
      <translation>关闭</translation>
    </message>
    <message>
      <source>Closing the window stops the filtering of your mail.</source>
      <translation>关闭窗口后，将停止过滤你的邮件。</translation>
    </message>
    <message>
      <source>Command</source>
      <translation>命令</translation>
    </message>
    <message>
      <source>Compare again</source>
      <translation>重新比较</translation>
    </message>
    <message>
      <source>Compare models</source>
      <translation>比较模型</translation>
    </message>
    <message>
      <source>Compared models</source>
      <translation>参与比较的模型</translation>
    </message>
    <message>
      <source>Comparing models</source>
      <translation>正在比较模型</translation>
    </message>
    <message>
      <source>Complete the sign-in in your browser.</source>
      <translation>请在浏览器中完成登录。</translation>
    </message>
    <message>
      <source>Confirm all</source>
      <translation>全部确认</translation>
    </message>
    <message>
      <source>Confirm all of this view</source>
      <translation>确认此视图中的全部邮件</translation>
    </message>
    <message>
      <source>Confirmed {ham:,} non-spam and {spam:,} spam.</source>
      <translation>已确认 {ham:,} 封正常邮件和 {spam:,} 封垃圾邮件。</translation>
    </message>
    <message>
      <source>Confusion matrix</source>
      <translation>混淆矩阵</translation>
    </message>
    <message>
      <source>Connect</source>
      <translation>连接</translation>
    </message>
    <message>
      <source>Connect &amp;Thunderbird…</source>
      <translation>连接 Thunderbird(&amp;T)…</translation>
    </message>
    <message>
      <source>Connect Thunderbird</source>
      <translation>连接 Thunderbird</translation>
    </message>
    <message>
      <source>Connect Thunderbird…</source>
      <translation>连接 Thunderbird…</translation>
    </message>
    <message>
      <source>Connect again</source>
      <translation>重新连接</translation>
    </message>
    <message>
      <source>Connected</source>
      <translation>已连接</translation>
    </message>
    <message>
      <source>Connected. The add-on last started: {date}.</source>
      <translation>已连接。附加组件上次启动：{date}。</translation>
    </message>
    <message>
      <source>Connecting to {host}</source>
      <translation>正在连接 {host}</translation>
    </message>
    <message>
      <source>Connecting to {host}…</source>
      <translation>正在连接 {host}…</translation>
    </message>
    <message>
      <source>Contacts</source>
      <translation>联系人</translation>
    </message>
    <message>
      <source>Contents</source>
      <translation>内容</translation>
    </message>
    <message>
      <source>Continue only if that is your provider's server.</source>
      <translation>请确认这是邮箱服务商的服务器后再继续。</translation>
    </message>
    <message>
      <source>Continue setup</source>
      <translation>继续设置</translation>
    </message>
    <message>
      <source>Continue until it catches {target:.0%}.</source>
      <translation>请继续，直到拦截率达到 {target:.0%}。</translation>
    </message>
    <message>
      <source>Copy link</source>
      <translation>复制链接</translation>
    </message>
    <message>
      <source>Corrected</source>
      <translation>已更正</translation>
    </message>
    <message>
      <source>Counts each word once per message. Usually the most accurate.</source>
      <translation>每个词在一封邮件中只计一次，通常最准确。</translation>
    </message>
    <message>
      <source>Counts every occurrence of a word.</source>
      <translation>词语每出现一次就计一次。</translation>
    </message>
    <message>
      <source>Curves</source>
      <translation>曲线</translation>
    </message>
    <message>
      <source>Dark</source>
      <translation>深色</translation>
    </message>
    <message>
      <source>Date</source>
      <translation>日期</translation>
    </message>
    <message>
      <source>Default: {alpha:g}</source>
      <translation>默认：{alpha:g}</translation>
    </message>
    <message>
      <source>Delivery</source>
      <translation>投递</translation>
    </message>
    <message>
      <source>Demo: the samples are made up and model-labelled. Nothing is kept.</source>
      <translation>演示：示例邮件均为虚构，由模型标记。退出后不保留任何内容。</translation>
    </message>
    <message>
      <source>Disconnect</source>
      <translation>断开连接</translation>
    </message>
    <message>
      <source>Disconnected. Remove the add-on in Thunderbird, under Add-ons and Themes.</source>
      <translation>已断开连接。请在 Thunderbird 的“扩展和主题”中移除该附加组件。</translation>
    </message>
    <message>
      <source>Do not show again</source>
      <translation>不再显示</translation>
    </message>
    <message>
      <source>Done</source>
      <translation>完成</translation>
    </message>
    <message>
      <source>Drop to import</source>
      <translation>松开即可导入</translation>
    </message>
    <message>
      <source>Each dot is a message. Past the solid line, a threshold of {threshold}, it is classified as spam. The dashed line is 50%.</source>
      <translation>每个点是一封邮件。实线是阈值 {threshold}，越过它即判为垃圾邮件；虚线是 50%。</translation>
    </message>
    <message>
      <source>Each model is tested on your labels, at several alphas. Lower is better. The best has the lowest log loss, which penalises confident mistakes.</source>
      <translation>用你的标记逐一试验各种词语模型和平滑系数（alpha）。各项指标都是越低越好。排序依据是对数损失：越是有把握却判错，损失越大。</translation>
    </message>
    <message>
      <source>Each of your labels is checked against a filter trained without it.</source>
      <translation>检验每个标记时，都使用未用它训练过的过滤器。</translation>
    </message>
    <message>
      <source>Each of your {count:,} labelled messages was scored by a filter trained without it.</source>
      <translation>已标记的 {count:,} 封邮件均经交叉验证评分。</translation>
    </message>
    <message>
      <source>Each opens in your browser or mail client, where you finish it.</source>
      <translation>每一项都会在浏览器或邮件客户端中打开，请在那里完成退订。</translation>
    </message>
    <message>
      <source>Edit account</source>
      <translation>编辑账户</translation>
    </message>
    <message>
      <source>Edit…</source>
      <translation>编辑…</translation>
    </message>
    <message>
      <source>Email address</source>
      <translation>邮箱地址</translation>
    </message>
    <message>
      <source>Empties New without training the filter.</source>
      <translation>清空“新邮件”，不训练过滤器。</translation>
    </message>
    <message>
      <source>Enter a password command or a token command, not both.</source>
      <translation>密码命令和令牌命令只能二选一。</translation>
    </message>
    <message>
      <source>Enter an app password with access to mail, made in Fastmail's security settings.</source>
      <translation>请填写可访问邮件的应用专用密码，可在 Fastmail 的安全设置中创建。</translation>
    </message>
    <message>
      <source>Enter an app password, made in the security settings of your Yahoo account.</source>
      <translation>请填写应用密码，可在 Yahoo 账户的安全设置中生成。</translation>
    </message>
    <message>
      <source>Enter an app password, not your Google password. Making one needs 2-Step Verification.</source>
      <translation>请填写应用专用密码，而不是 Google 密码。创建它需要先开启两步验证。</translation>
    </message>
    <message>
      <source>Enter an app-specific password, made in the security settings of your Apple Account.</source>
      <translation>请填写 App 专用密码，可在 Apple 账户的安全设置中创建。</translation>
    </message>
    <message>
      <source>Enter the client ID.</source>
      <translation>请填写客户端 ID。</translation>
    </message>
    <message>
      <source>Enter the command to run.</source>
      <translation>请填写要运行的命令。</translation>
    </message>
    <message>
      <source>Enter the user name, which is usually your email address.</source>
      <translation>请填写用户名，通常就是你的邮箱地址。</translation>
    </message>
    <message>
      <source>Every message has a label or was skipped. Import more mail to go on.</source>
      <translation>所有邮件都已标记或跳过。导入更多邮件即可继续。</translation>
    </message>
    <message>
      <source>Every message in the library.</source>
      <translation>邮件库中的所有邮件。</translation>
    </message>
    <message>
      <source>Evidence</source>
      <translation>依据</translation>
    </message>
    <message>
      <source>Evidence of spam in the headers</source>
      <translation>邮件头中的垃圾邮件依据</translation>
    </message>
    <message>
      <source>Evidence of spam in the text</source>
      <translation>正文中的垃圾邮件依据</translation>
    </message>
    <message>
      <source>Exit search</source>
      <translation>退出搜索</translation>
    </message>
    <message>
      <source>Expected on your own mail</source>
      <translation>根据你的邮件估算</translation>
    </message>
    <message>
      <source>Export this view</source>
      <translation>导出当前视图</translation>
    </message>
    <message>
      <source>Exported {messages} to {path}.</source>
      <translation>已将 {messages}导出到 {path}。</translation>
    </message>
    <message>
      <source>Exporting</source>
      <translation>正在导出</translation>
    </message>
    <message>
      <source>Export…</source>
      <translation>导出…</translation>
    </message>
    <message>
      <source>False positives</source>
      <translation>误判的正常邮件</translation>
    </message>
    <message>
      <source>Fetching {folder} of {name}</source>
      <translation>正在收取 {name} 的 {folder}</translation>
    </message>
    <message>
      <source>Fewest false positives. More spam is left unsure.</source>
      <translation>最不容易误判正常邮件，但会有更多垃圾邮件被判为不确定。</translation>
    </message>
    <message>
      <source>Fi&amp;lter</source>
      <translation>过滤器(&amp;L)</translation>
    </message>
    <message>
      <source>File or folder</source>
      <translation>文件或文件夹</translation>
    </message>
    <message>
      <source>Find or add a contact</source>
      <translation>查找或添加联系人</translation>
    </message>
    <message>
      <source>Find server</source>
      <translation>查找服务器</translation>
    </message>
    <message>
      <source>Finding contacts in sent mail</source>
      <translation>正在从已发送邮件中提取联系人</translation>
    </message>
    <message>
      <source>Finish unsubscribing in your browser or mail client.</source>
      <translation>请在浏览器或邮件客户端中完成退订。</translation>
    </message>
    <message>
      <source>Folder</source>
      <translation>文件夹</translation>
    </message>
    <message>
      <source>Folders and their labels</source>
      <translation>文件夹及其标记</translation>
    </message>
    <message>
      <source>Formatting</source>
      <translation>格式</translation>
    </message>
    <message>
      <source>Found as both spam and not spam</source>
      <translation>同时出现在正常和垃圾邮件中</translation>
    </message>
    <message>
      <source>Found as both spam and not spam, so left unlabelled: {count:,}.</source>
      <translation>同时出现在正常邮件和垃圾邮件中，因此未作标记：{count:,} 封。</translation>
    </message>
    <message>
      <source>Found automatically</source>
      <translation>自动查找</translation>
    </message>
    <message>
      <source>Found {host}, port {port}, in {source}.</source>
      <translation>找到了 {host}，端口 {port}（来源：{source}）。</translation>
    </message>
    <message>
      <source>Found: {messages}</source>
      <translation>找到 {messages}</translation>
    </message>
    <message>
      <source>From</source>
      <translation>发件人</translation>
    </message>
    <message>
      <source>From mbox, .eml, Maildir, Thunderbird, Apple Mail, Outlook or Google Takeout. Your files are only read.</source>
      <translation>支持 mbox、.eml、Maildir、Thunderbird、Apple Mail、Outlook 和 Google Takeout。只读取，不改动你的文件。</translation>
    </message>
    <message>
      <source>From your Inbox and Junk, or message by message.</source>
      <translation>用收件箱和垃圾邮件文件夹训练，或者逐封标记。</translation>
    </message>
    <message>
      <source>From {sender}</source>
      <translation>来自 {sender}</translation>
    </message>
    <message>
      <source>General</source>
      <translation>常规</translation>
    </message>
    <message>
      <source>Get started</source>
      <translation>开始使用</translation>
    </message>
    <message>
      <source>Given a spam and a non-spam message, the filter ranks the spam higher {fraction} of the time (AUC).</source>
      <translation>任取一封垃圾邮件和一封正常邮件，前者评分更高的概率是 {fraction}（AUC）。</translation>
    </message>
    <message>
      <source>Gmail, iCloud, QQ Mail or another provider.</source>
      <translation>QQ 邮箱、163、Gmail、iCloud 或其他服务商。</translation>
    </message>
    <message>
      <source>HTML</source>
      <translation>HTML</translation>
    </message>
    <message>
      <source>Hardest messages</source>
      <translation>最难判断的邮件</translation>
    </message>
    <message>
      <source>Headers</source>
      <translation>邮件头</translation>
    </message>
    <message>
      <source>Higher gives fewer false positives. Mail in between is Unsure.</source>
      <translation>越高越不易误判正常邮件。介于两个阈值之间的邮件为“不确定”。</translation>
    </message>
    <message>
      <source>Higher trusts rare words less. Leave empty for the default.</source>
      <translation>数值越大，罕见词的影响越小。留空则使用默认值。</translation>
    </message>
    <message>
      <source>Histogram of scores</source>
      <translation>评分直方图</translation>
    </message>
    <message>
      <source>How well the filter works on your mail.</source>
      <translation>查看过滤器对你的邮件的过滤效果。</translation>
    </message>
    <message>
      <source>However: {fact}</source>
      <translation>不过，{fact}</translation>
    </message>
    <message>
      <source>IMAP: {state}</source>
      <translation>IMAP：{state}</translation>
    </message>
    <message>
      <source>If they arrived now, {count:,} of the {total:,} messages in the Inbox would move.</source>
      <translation>收件箱中的 {total:,} 封邮件如果现在到达，会有 {count:,} 封被移动。</translation>
    </message>
    <message>
      <source>Import</source>
      <translation>导入</translation>
    </message>
    <message>
      <source>Import as</source>
      <translation>导入为</translation>
    </message>
    <message>
      <source>Import finished</source>
      <translation>导入完成</translation>
    </message>
    <message>
      <source>Import mail</source>
      <translation>导入邮件</translation>
    </message>
    <message>
      <source>Import the attached messages instead, such as forwarded spam</source>
      <translation>改为导入这些邮件所附的邮件，例如转发来的垃圾邮件</translation>
    </message>
    <message>
      <source>Import vCards…</source>
      <translation>导入 vCard…</translation>
    </message>
    <message>
      <source>Imported before</source>
      <translation>已导入过</translation>
    </message>
    <message>
      <source>Importing</source>
      <translation>正在导入</translation>
    </message>
    <message>
      <source>Importing it again brings it back. The previous library is saved in {path}.</source>
      <translation>重新导入即可恢复。原来的邮件库保存在 {path}。</translation>
    </message>
    <message>
      <source>Importing {source}</source>
      <translation>正在导入 {source}</translation>
    </message>
    <message>
      <source>In Thunderbird, open the menu, then Add-ons and Themes.</source>
      <translation>在 Thunderbird 中打开菜单，选择“扩展和主题”。</translation>
    </message>
    <message>
      <source>In Thunderbird…</source>
      <translation>在 Thunderbird 中…</translation>
    </message>
    <message>
      <source>In a file or folder…</source>
      <translation>在文件或文件夹中…</translation>
    </message>
    <message>
      <source>In an IMAP account…</source>
      <translation>在 IMAP 账户中…</translation>
    </message>
    <message>
      <source>In each account's Spam Settings, turn off the adaptive controls, so that only one filter marks mail.</source>
      <translation>在每个账户的“垃圾邮件设置”中关闭自带的过滤，只让一个过滤器标记邮件。</translation>
    </message>
    <message>
      <source>In this message</source>
      <translation>本邮件中</translation>
    </message>
    <message>
      <source>In {folders}</source>
      <translation>位于 {folders}</translation>
    </message>
    <message>
      <source>Indexing for search</source>
      <translation>正在建立搜索索引</translation>
    </message>
    <message>
      <source>Insights</source>
      <translation>效果分析</translation>
    </message>
    <message>
      <source>Inspect a word, or save an attachment</source>
      <translation>查看词语或保存附件</translation>
    </message>
    <message>
      <source>Install the add-on…</source>
      <translation>安装附加组件…</translation>
    </message>
    <message>
      <source>Is this spam?</source>
      <translation>这是垃圾邮件吗？</translation>
    </message>
    <message>
      <source>Isotonic</source>
      <translation>保序回归</translation>
    </message>
    <message>
      <source>It contains hidden text.</source>
      <translation>邮件含有隐藏文字。</translation>
    </message>
    <message>
      <source>It could not be read, so it has no score.</source>
      <translation>这封邮件无法读取，因此没有评分。</translation>
    </message>
    <message>
      <source>It does not look like spam.</source>
      <translation>看起来是正常邮件。</translation>
    </message>
    <message>
      <source>It failed sender verification ({checks}), so the sender may be forged.</source>
      <translation>未通过发件人验证（{checks}），发件人可能是伪造的。</translation>
    </message>
    <message>
      <source>It has been restarted. Repeat any action that did not finish.</source>
      <translation>后台进程已重新启动，请重试未完成的操作。</translation>
    </message>
    <message>
      <source>It has no valid sender address.</source>
      <translation>缺少有效的发件人地址。</translation>
    </message>
    <message>
      <source>It has not been carried out yet.</source>
      <translation>这次移动尚未执行。</translation>
    </message>
    <message>
      <source>It has seen no non-spam mail of the kinds that your spam imitates, so it stays unsure. Label some newsletters, receipts, or mail in other languages as not spam.</source>
      <translation>缺少与垃圾邮件同类型的正常邮件样本，因此难以判定。请将一些订阅邮件、收据或其他语言的邮件标记为正常邮件。</translation>
    </message>
    <message>
      <source>It has too few labels. Label more mail, or import your Inbox and Junk.</source>
      <translation>用于训练的标记太少。请多标记一些邮件，或导入收件箱和垃圾邮件文件夹。</translation>
    </message>
    <message>
      <source>It is from a contact, or replies to your message, so it is not classified as spam.</source>
      <translation>这封邮件来自联系人，或是对你的回复，因此不会判为垃圾邮件。</translation>
    </message>
    <message>
      <source>It is kept in the system keyring, never in the library.</source>
      <translation>密码保存在系统密钥环中，绝不写入邮件库。</translation>
    </message>
    <message>
      <source>It is labelled as not spam.</source>
      <translation>此邮件已标记为正常邮件。</translation>
    </message>
    <message>
      <source>It is labelled as spam.</source>
      <translation>此邮件已标记为垃圾邮件。</translation>
    </message>
    <message>
      <source>It is only read, until you turn filtering on.</source>
      <translation>开启过滤之前，只读取，不改动。</translation>
    </message>
    <message>
      <source>It is probably not spam, but the filter is unsure.</source>
      <translation>可能是正常邮件，但无法确定。</translation>
    </message>
    <message>
      <source>It is read-only.</source>
      <translation>此账户为只读。</translation>
    </message>
    <message>
      <source>It learns from you, shows its reasons, and keeps your mail on this computer.</source>
      <translation>越用越准，判定有据可查，邮件只保存在本机。</translation>
    </message>
    <message>
      <source>It looks like spam.</source>
      <translation>疑似垃圾邮件。</translation>
    </message>
    <message>
      <source>It may be spam, but the filter is unsure.</source>
      <translation>可能是垃圾邮件，但无法确定。</translation>
    </message>
    <message>
      <source>It moves new spam to Junk.</source>
      <translation>新的垃圾邮件会移入垃圾邮件文件夹。</translation>
    </message>
    <message>
      <source>It moves unsure mail to “{folder}”.</source>
      <translation>不确定的邮件会移入“{folder}”。</translation>
    </message>
    <message>
      <source>It runs this command on your computer: {command}</source>
      <translation>将在本机运行此命令：{command}</translation>
    </message>
    <message>
      <source>It signs in to {host} as {user}.</source>
      <translation>将以 {user} 的身份登录 {host}。</translation>
    </message>
    <message>
      <source>It starts in the tray, or minimised, and checks your accounts for new mail.</source>
      <translation>启动后最小化或停留在托盘，并自动收取新邮件。</translation>
    </message>
    <message>
      <source>It trusts the certificates in {path}.</source>
      <translation>将信任 {path} 中的证书。</translation>
    </message>
    <message>
      <source>It uses words typical of your non-spam mail: {words}.</source>
      <translation>含有正常邮件中的常见词：{words}。</translation>
    </message>
    <message>
      <source>It uses words typical of your spam: {words}.</source>
      <translation>含有垃圾邮件中的常见词：{words}。</translation>
    </message>
    <message>
      <source>It was labelled “{label}” because of its folder.</source>
      <translation>已按所在文件夹标记为“{label}”。</translation>
    </message>
    <message>
      <source>It was restored from a backup, and is paused until you resume it.</source>
      <translation>此账户从备份恢复，确认后才会继续同步。</translation>
    </message>
    <message>
      <source>It was restored from a backup. Resume it only if these settings are yours.</source>
      <translation>此账户从备份恢复。请确认以下是你自己的设置，再继续同步。</translation>
    </message>
    <message>
      <source>Its mail stays, on the server and in the library. Its moves can no longer be undone.</source>
      <translation>此账户的邮件仍会保留在服务器和邮件库中，但已做的移动将无法再撤销。</translation>
    </message>
    <message>
      <source>Junk folder</source>
      <translation>垃圾邮件文件夹</translation>
    </message>
    <message>
      <source>Keep filtering from the tray when the window is closed</source>
      <translation>关闭窗口后在系统托盘中继续过滤</translation>
    </message>
    <message>
      <source>Kept the label that you had given: {count:,}.</source>
      <translation>保留了你原有的标记：{count:,} 封。</translation>
    </message>
    <message>
      <source>Key words</source>
      <translation>关键词</translation>
    </message>
    <message>
      <source>Keyboard shortcuts</source>
      <translation>键盘快捷键</translation>
    </message>
    <message>
      <source>Label</source>
      <translation>标记</translation>
    </message>
    <message>
      <source>Label all</source>
      <translation>全部标记</translation>
    </message>
    <message>
      <source>Label from here up</source>
      <translation>标记此处及以上</translation>
    </message>
    <message>
      <source>Label some mail to see what to expect.</source>
      <translation>标记一些邮件后，即可看到预期效果。</translation>
    </message>
    <message>
      <source>Label some mail, and the words that the filter learns will appear here.</source>
      <translation>标记一些邮件后，过滤器学到的词语会显示在这里。</translation>
    </message>
    <message>
      <source>Label the messages that train the filter fastest.</source>
      <translation>标记对过滤器最有帮助的邮件。</translation>
    </message>
    <message>
      <source>Label the other {count:,}</source>
      <translation>标记其余 {count:,} 封</translation>
    </message>
    <message>
      <source>Label whole folders, if your mail is already sorted.</source>
      <translation>如果邮件已经分好类，可以整个文件夹一起标记。</translation>
    </message>
    <message>
      <source>Label {count} more as not spam</source>
      <translation>请再标记 {count} 封正常邮件</translation>
    </message>
    <message>
      <source>Label {count} more as spam</source>
      <translation>请再标记 {count} 封垃圾邮件</translation>
    </message>
    <message>
      <source>Label {ham} more as not spam and {spam} more as spam</source>
      <translation>请再标记 {ham} 封正常邮件和 {spam} 封垃圾邮件</translation>
    </message>
    <message>
      <source>Label, block or unsubscribe by sender.</source>
      <translation>按发件人标记、屏蔽或退订。</translation>
    </message>
    <message>
      <source>Labelled</source>
      <translation>已标记</translation>
    </message>
    <message>
      <source>Labelled from your junk marks in Thunderbird: {count:,}.</source>
      <translation>已根据你在 Thunderbird 中的操作标记 {count:,} 封邮件。</translation>
    </message>
    <message>
      <source>Labelled from your own moves: {count:,}.</source>
      <translation>已根据你的移动操作标记 {count:,} 封邮件。</translation>
    </message>
    <message>
      <source>Labelled not spam</source>
      <translation>标为正常邮件</translation>
    </message>
    <message>
      <source>Labelled or suggested</source>
      <translation>已标记或推荐</translation>
    </message>
    <message>
      <source>Labelled so far: {count:,}</source>
      <translation>本次已标记 {count:,} 封</translation>
    </message>
    <message>
      <source>Labelled spam</source>
      <translation>标为垃圾邮件</translation>
    </message>
    <message>
      <source>Labelled {messages} “{label}”.</source>
      <translation>已将 {messages}标记为“{label}”。</translation>
    </message>
    <message>
      <source>Labelled: {count:,}.</source>
      <translation>已标记：{count:,} 封。</translation>
    </message>
    <message>
      <source>Labelled: {spam:,} spam and {ham:,} not spam, of {total:,}</source>
      <translation>共 {total:,} 封，{spam:,} 封标为垃圾邮件，{ham:,} 封标为正常邮件</translation>
    </message>
    <message>
      <source>Labelling</source>
      <translation>标记</translation>
    </message>
    <message>
      <source>Labels that the filter suspects are wrong.</source>
      <translation>可能标记有误的邮件。</translation>
    </message>
    <message>
      <source>Labels that you gave earlier are kept.</source>
      <translation>你之前做的标记会保留。</translation>
    </message>
    <message>
      <source>Labels to be removed: {ham:,} non-spam and {spam:,} spam.</source>
      <translation>以下标记将被清除：{ham:,} 封正常邮件，{spam:,} 封垃圾邮件。</translation>
    </message>
    <message>
      <source>Labels used for training</source>
      <translation>用于训练的标记数</translation>
    </message>
    <message>
      <source>Language</source>
      <translation>语言</translation>
    </message>
    <message>
      <source>Last message</source>
      <translation>最近来信</translation>
    </message>
    <message>
      <source>Later imports skip removed mail, unless you choose to re-import it.</source>
      <translation>以后导入时会跳过已移除的邮件，除非选择重新导入。</translation>
    </message>
    <message>
      <source>Latest subject</source>
      <translation>最新主题</translation>
    </message>
    <message>
      <source>Learning curve</source>
      <translation>学习曲线</translation>
    </message>
    <message>
      <source>Least certain first.</source>
      <translation>最不确定的排在最前。</translation>
    </message>
    <message>
      <source>Leave in the Inbox</source>
      <translation>留在收件箱</translation>
    </message>
    <message>
      <source>Left for you to decide</source>
      <translation>待你判断</translation>
    </message>
    <message>
      <source>Left unsure</source>
      <translation>不确定的邮件</translation>
    </message>
    <message>
      <source>Library</source>
      <translation>邮件库</translation>
    </message>
    <message>
      <source>Library: {path}</source>
      <translation>邮件库：{path}</translation>
    </message>
    <message>
      <source>Light</source>
      <translation>浅色</translation>
    </message>
    <message>
      <source>Like “{subject}”</source>
      <translation>类似“{subject}”</translation>
    </message>
    <message>
      <source>Links</source>
      <translation>链接</translation>
    </message>
    <message>
      <source>Links and attachments</source>
      <translation>链接与附件</translation>
    </message>
    <message>
      <source>Links in spam can be harmful, and can tell the sender that you read the message.</source>
      <translation>垃圾邮件中的链接可能有害，还可能让发件人知道你读过这封邮件。</translation>
    </message>
    <message>
      <source>Local mail</source>
      <translation>本地邮件</translation>
    </message>
    <message>
      <source>Log loss</source>
      <translation>对数损失</translation>
    </message>
    <message>
      <source>Looking for the server of {domain}</source>
      <translation>正在查找 {domain} 的服务器</translation>
    </message>
    <message>
      <source>Looking for the server…</source>
      <translation>正在查找服务器…</translation>
    </message>
    <message>
      <source>MB per day at most</source>
      <translation>MB（每天最多下载）</translation>
    </message>
    <message>
      <source>Mail from your contacts, and replies to your own messages, are never classified as spam, unless they fail sender verification or a rule blocks them.</source>
      <translation>联系人的来信以及对你的回复不会被判为垃圾邮件，除非未通过发件人验证或被规则屏蔽。</translation>
    </message>
    <message>
      <source>Mail from {sender} is now always allowed.</source>
      <translation>来自 {sender} 的邮件将始终允许。</translation>
    </message>
    <message>
      <source>Mail from {sender} is now always blocked.</source>
      <translation>来自 {sender} 的邮件将始终屏蔽。</translation>
    </message>
    <message>
      <source>Mail is classified as not spam only below {threshold:.4g}%.</source>
      <translation>概率低于 {threshold:.4g}% 才判为正常邮件。</translation>
    </message>
    <message>
      <source>Mail is classified as spam only at {threshold:.4g}% or more.</source>
      <translation>概率达到 {threshold:.4g}% 才判为垃圾邮件。</translation>
    </message>
    <message>
      <source>Mail is left alone. {cause}</source>
      <translation>邮件保持原样。{cause}</translation>
    </message>
    <message>
      <source>Mail labelled or classified as not spam.</source>
      <translation>已标记或判定为正常邮件的邮件。</translation>
    </message>
    <message>
      <source>Mail labelled or classified as spam.</source>
      <translation>已标记或判定为垃圾邮件的邮件。</translation>
    </message>
    <message>
      <source>Mail that the filter needs you to decide.</source>
      <translation>过滤器无法确定、需要你来判断的邮件。</translation>
    </message>
    <message>
      <source>Mail that would move</source>
      <translation>会被移动的邮件</translation>
    </message>
    <message>
      <source>Mail that you labelled by moving it in another mail client.</source>
      <translation>你在其他邮件客户端中通过移动来标记的邮件。</translation>
    </message>
    <message>
      <source>Mail with a lower spam probability is not spam.</source>
      <translation>垃圾邮件概率低于此值时，判为正常邮件。</translation>
    </message>
    <message>
      <source>Mailbox (mbox)</source>
      <translation>邮箱文件（mbox）</translation>
    </message>
    <message>
      <source>Mailboxes (*.mbox)</source>
      <translation>邮箱文件 (*.mbox)</translation>
    </message>
    <message>
      <source>Mark as seen</source>
      <translation>标为已查看</translation>
    </message>
    <message>
      <source>Measuring the filter</source>
      <translation>正在评估过滤器</translation>
    </message>
    <message>
      <source>Message text</source>
      <translation>邮件正文</translation>
    </message>
    <message>
      <source>Message {id} is damaged.</source>
      <translation>邮件 {id} 已损坏。</translation>
    </message>
    <message>
      <source>Message {id} is damaged. Run 'nbmail check --repair'.</source>
      <translation>邮件 {id} 已损坏。请运行“nbmail check --repair”。</translation>
    </message>
    <message>
      <source>Message {id}, “{subject}”, was damaged and has been removed.</source>
      <translation>邮件 {id}（“{subject}”）已损坏，已将其移除。</translation>
    </message>
    <message>
      <source>Messages</source>
      <translation>邮件</translation>
    </message>
    <message>
      <source>Messages labelled not spam that contain it</source>
      <translation>包含此项的已标记正常邮件数</translation>
    </message>
    <message>
      <source>Messages labelled spam that contain it</source>
      <translation>包含此项的已标记垃圾邮件数</translation>
    </message>
    <message>
      <source>Minimise</source>
      <translation>最小化</translation>
    </message>
    <message>
      <source>Misranked</source>
      <translation>排序错误率</translation>
    </message>
    <message>
      <source>Mistakes</source>
      <translation>错误率</translation>
    </message>
    <message>
      <source>Mistakes: {first} after {first_count:,} labels, and {last} after {last_count:,}.</source>
      <translation>错误率：{first_count:,} 个标记时为 {first}，{last_count:,} 个时为 {last}。</translation>
    </message>
    <message>
      <source>Mixed</source>
      <translation>不一致</translation>
    </message>
    <message>
      <source>Model</source>
      <translation>模型</translation>
    </message>
    <message>
      <source>More settings</source>
      <translation>更多设置</translation>
    </message>
    <message>
      <source>Most informative</source>
      <translation>区分度最高</translation>
    </message>
    <message>
      <source>Most typical of non-spam</source>
      <translation>正常邮件常见词</translation>
    </message>
    <message>
      <source>Most typical of spam</source>
      <translation>垃圾邮件常见词</translation>
    </message>
    <message>
      <source>Move</source>
      <translation>移动</translation>
    </message>
    <message>
      <source>Move &amp;history…</source>
      <translation>移动记录(&amp;H)…</translation>
    </message>
    <message>
      <source>Move history</source>
      <translation>移动记录</translation>
    </message>
    <message>
      <source>Move history…</source>
      <translation>移动记录…</translation>
    </message>
    <message>
      <source>Move it in your mail client: this account is read-only in nbmail.</source>
      <translation>此账户在 nbmail 中为只读，请在邮件客户端中移动该邮件。</translation>
    </message>
    <message>
      <source>Move spam to Junk</source>
      <translation>将垃圾邮件移入垃圾邮件文件夹</translation>
    </message>
    <message>
      <source>Move to Inbox</source>
      <translation>移入收件箱</translation>
    </message>
    <message>
      <source>Move to Junk</source>
      <translation>移入垃圾邮件文件夹</translation>
    </message>
    <message>
      <source>Move {id} cannot be undone. {reason}</source>
      <translation>无法撤销编号为 {id} 的移动。{reason}</translation>
    </message>
    <message>
      <source>Moved back to the Inbox: {count:,}.</source>
      <translation>{count:,} 封已移回收件箱。</translation>
    </message>
    <message>
      <source>Moved by you</source>
      <translation>手动移动</translation>
    </message>
    <message>
      <source>Moved to Junk</source>
      <translation>已移入垃圾邮件文件夹</translation>
    </message>
    <message>
      <source>Moved to Junk: {count:,}.</source>
      <translation>{count:,} 封已移入垃圾邮件文件夹。</translation>
    </message>
    <message>
      <source>Moved to the unsure folder: {count:,}.</source>
      <translation>移入不确定邮件文件夹：{count:,} 封。</translation>
    </message>
    <message>
      <source>Moves and problems</source>
      <translation>移动和故障</translation>
    </message>
    <message>
      <source>Moves to Junk</source>
      <translation>自动移入垃圾邮件文件夹</translation>
    </message>
    <message>
      <source>Much of its text is also in the non-spam message “{subject}”.</source>
      <translation>与正常邮件“{subject}”的内容大量相同。</translation>
    </message>
    <message>
      <source>Much of its text is also in the spam “{subject}”.</source>
      <translation>与垃圾邮件“{subject}”的内容大量相同。</translation>
    </message>
    <message>
      <source>Much of the mail labelled not spam looks like spam. Correct it in Suspect labels.</source>
      <translation>不少标为正常的邮件像是垃圾邮件。请在“可疑标记”中更正这些标记。</translation>
    </message>
    <message>
      <source>Much of the mail labelled spam does not look like spam. Correct it in Suspect labels.</source>
      <translation>不少标为垃圾的邮件像是正常邮件。请在“可疑标记”中更正这些标记。</translation>
    </message>
    <message>
      <source>Mute</source>
      <translation>停用</translation>
    </message>
    <message>
      <source>Muted</source>
      <translation>已停用</translation>
    </message>
    <message>
      <source>Muted “{word}”.</source>
      <translation>已停用“{word}”。</translation>
    </message>
    <message>
      <source>Muted: it does not affect the score</source>
      <translation>已停用，不影响评分</translation>
    </message>
    <message>
      <source>Name</source>
      <translation>名称</translation>
    </message>
    <message>
      <source>Name a kind of non-spam mail, such as Newsletters or Receipts:</source>
      <translation>为一类正常邮件命名，例如“订阅”或“收据”：</translation>
    </message>
    <message>
      <source>Name of a new category</source>
      <translation>新分类的名称</translation>
    </message>
    <message>
      <source>Navigation</source>
      <translation>导航</translation>
    </message>
    <message>
      <source>Never</source>
      <translation>从不</translation>
    </message>
    <message>
      <source>New</source>
      <translation>新邮件</translation>
    </message>
    <message>
      <source>New category</source>
      <translation>新建分类</translation>
    </message>
    <message>
      <source>New category…</source>
      <translation>新建分类…</translation>
    </message>
    <message>
      <source>New contacts, whose mail is protected: {count:,}.</source>
      <translation>新增联系人 {count:,} 位，他们的来信将受到保护。</translation>
    </message>
    <message>
      <source>New mail in “{name}” will be added as it arrives.</source>
      <translation>“{name}”中的新邮件到达时将自动加入。</translation>
    </message>
    <message>
      <source>New mail is added unlabelled. No label changes unless you change it here.</source>
      <translation>新邮件将以未标记状态加入；除非你在此修改，否则标记保持不变。</translation>
    </message>
    <message>
      <source>New mail: not spam</source>
      <translation>新邮件：正常</translation>
    </message>
    <message>
      <source>New mail: spam</source>
      <translation>新邮件：垃圾</translation>
    </message>
    <message>
      <source>New messages: {count:,}.</source>
      <translation>{count:,} 封新邮件。</translation>
    </message>
    <message>
      <source>New name</source>
      <translation>新名称</translation>
    </message>
    <message>
      <source>New spam</source>
      <translation>新的垃圾邮件</translation>
    </message>
    <message>
      <source>New spam in {name} will go to Junk. Each move is logged and can be undone.</source>
      <translation>{name} 中新到的垃圾邮件将移入垃圾邮件文件夹。每次移动都有记录，可以撤销。</translation>
    </message>
    <message>
      <source>Next message</source>
      <translation>下一封</translation>
    </message>
    <message>
      <source>Next part of the window</source>
      <translation>移到窗口的下一区域</translation>
    </message>
    <message>
      <source>Next, install the add-on in Thunderbird.</source>
      <translation>下一步：在 Thunderbird 中安装附加组件。</translation>
    </message>
    <message>
      <source>Next, tell nbmail where your mail is.</source>
      <translation>下一步：告诉 nbmail 你的邮件在哪里。</translation>
    </message>
    <message>
      <source>Next, train the filter some more.</source>
      <translation>下一步：继续训练过滤器。</translation>
    </message>
    <message>
      <source>No Junk folder was found in “{name}”. Choose one in the account's settings.</source>
      <translation>在“{name}”中找不到垃圾邮件文件夹。请在账户设置中指定。</translation>
    </message>
    <message>
      <source>No Junk folder was found. Spam cannot be moved until you choose one.</source>
      <translation>找不到垃圾邮件文件夹。指定之后才能移动垃圾邮件。</translation>
    </message>
    <message>
      <source>No OAuth2 sign-in is set up for {host}. Use a password or a token command.</source>
      <translation>没有为 {host} 配置 OAuth2 登录。请使用密码或令牌命令。</translation>
    </message>
    <message>
      <source>No accounts yet.</source>
      <translation>还没有账户。</translation>
    </message>
    <message>
      <source>No browser or mail client could be opened for:</source>
      <translation>无法为以下地址打开浏览器或邮件客户端：</translation>
    </message>
    <message>
      <source>No categories yet. Type a name above.</source>
      <translation>还没有分类。请在上方输入名称。</translation>
    </message>
    <message>
      <source>No category</source>
      <translation>无分类</translation>
    </message>
    <message>
      <source>No contact matches.</source>
      <translation>没有匹配的联系人。</translation>
    </message>
    <message>
      <source>No contacts yet. Import a Sent folder or vCards.</source>
      <translation>还没有联系人。请导入“已发送”文件夹或 vCard 名片。</translation>
    </message>
    <message>
      <source>No label</source>
      <translation>不标记</translation>
    </message>
    <message>
      <source>No label changed.</source>
      <translation>标记没有变化。</translation>
    </message>
    <message>
      <source>No mail is classified as not spam yet</source>
      <translation>还没有被判为正常的邮件</translation>
    </message>
    <message>
      <source>No mail labelled not spam by its folder looks like spam</source>
      <translation>按文件夹标记的正常邮件中，没有疑似垃圾邮件</translation>
    </message>
    <message>
      <source>No mail yet</source>
      <translation>还没有邮件</translation>
    </message>
    <message>
      <source>No message selected</source>
      <translation>未选择邮件</translation>
    </message>
    <message>
      <source>No messages</source>
      <translation>没有邮件</translation>
    </message>
    <message>
      <source>No profile was found on this computer.</source>
      <translation>这台电脑上没有找到配置文件。</translation>
    </message>
    <message>
      <source>No program could open the log.</source>
      <translation>没有可以打开日志的程序。</translation>
    </message>
    <message>
      <source>No rules yet. Type an address or a domain above.</source>
      <translation>还没有规则。请在上方输入地址或域名。</translation>
    </message>
    <message>
      <source>No server was found for that address. Choose a provider, or enter the server.</source>
      <translation>没有找到该地址的服务器。请选择服务商，或填写服务器。</translation>
    </message>
    <message>
      <source>No spam</source>
      <translation>没有垃圾邮件</translation>
    </message>
    <message>
      <source>No suspect labels</source>
      <translation>没有可疑标记</translation>
    </message>
    <message>
      <source>No verdict after {seconds} seconds. Is another program locking {path}?</source>
      <translation>{seconds} 秒后仍无判定结果。{path} 是否被另一个程序锁定？</translation>
    </message>
    <message>
      <source>No word here matches your search.</source>
      <translation>这里没有符合搜索条件的词语。</translation>
    </message>
    <message>
      <source>No word is muted.</source>
      <translation>没有已停用的词语。</translation>
    </message>
    <message>
      <source>None</source>
      <translation>无</translation>
    </message>
    <message>
      <source>None of its links goes to the sender's own site.</source>
      <translation>所有链接都不指向发件人自己的网站。</translation>
    </message>
    <message>
      <source>None of this is spam</source>
      <translation>全部标为正常邮件</translation>
    </message>
    <message>
      <source>Not connected.</source>
      <translation>尚未连接。</translation>
    </message>
    <message>
      <source>Not moved (read-only)</source>
      <translation>不移动（只读）</translation>
    </message>
    <message>
      <source>Not now</source>
      <translation>暂不</translation>
    </message>
    <message>
      <source>Not searched yet, while indexing continues: {count:,}</source>
      <translation>索引尚未建完，还有 {count:,} 封未搜索</translation>
    </message>
    <message>
      <source>Not spam</source>
      <translation>正常邮件</translation>
    </message>
    <message>
      <source>Not spam (N)</source>
      <translation>正常邮件 (N)</translation>
    </message>
    <message>
      <source>Not spam below</source>
      <translation>正常邮件阈值</translation>
    </message>
    <message>
      <source>Not spam ◂ ▸ Spam</source>
      <translation>正常 ◂ ▸ 垃圾</translation>
    </message>
    <message>
      <source>Not spam, from here up</source>
      <translation>此处及以上都是正常邮件</translation>
    </message>
    <message>
      <source>Not synced yet</source>
      <translation>尚未同步</translation>
    </message>
    <message>
      <source>Not trained yet</source>
      <translation>尚未训练</translation>
    </message>
    <message>
      <source>Nothing has been moved</source>
      <translation>没有移动过邮件</translation>
    </message>
    <message>
      <source>Nothing here matches “{text}”</source>
      <translation>这里没有与“{text}”匹配的邮件</translation>
    </message>
    <message>
      <source>Nothing in the Inbox looks like spam.</source>
      <translation>收件箱中没有疑似垃圾邮件。</translation>
    </message>
    <message>
      <source>Nothing is being filtered yet.</source>
      <translation>目前还没有过滤任何邮件。</translation>
    </message>
    <message>
      <source>Nothing is labelled yet</source>
      <translation>还没有标记任何邮件</translation>
    </message>
    <message>
      <source>Nothing left to review</source>
      <translation>没有待标记的邮件了</translation>
    </message>
    <message>
      <source>Nothing new</source>
      <translation>没有新邮件</translation>
    </message>
    <message>
      <source>Nothing new.</source>
      <translation>没有新邮件。</translation>
    </message>
    <message>
      <source>Nothing significant</source>
      <translation>无明显特征</translation>
    </message>
    <message>
      <source>Notifications</source>
      <translation>通知</translation>
    </message>
    <message>
      <source>Now add this file to Thunderbird:</source>
      <translation>现在把这个文件添加到 Thunderbird：</translation>
    </message>
    <message>
      <source>Now using {model}, with alpha {alpha:g}.</source>
      <translation>已改用{model}，alpha 为 {alpha:g}。</translation>
    </message>
    <message>
      <source>Of the mail scored 70%, about 70% should be spam: on the dashed line. Small dots represent few messages, and vary by chance.</source>
      <translation>评分 70% 的邮件中，应有约 70% 是垃圾邮件，即落在虚线上。小圆点代表的邮件很少，偏离多属偶然。</translation>
    </message>
    <message>
      <source>Older mail</source>
      <translation>较早的邮件</translation>
    </message>
    <message>
      <source>Older messages postponed until tomorrow by the daily download limit: {count:,}.</source>
      <translation>已达到今天的下载上限，留待明天的较早邮件：{count:,} 封。</translation>
    </message>
    <message>
      <source>On average, a probability is off by {points} percentage points.</source>
      <translation>概率平均偏差 {points} 个百分点。</translation>
    </message>
    <message>
      <source>On this server a move leaves the original, marked as deleted, for your mail client to clear.</source>
      <translation>在此服务器上，移动后原邮件会留在原处并标为已删除，由你的邮件客户端清除。</translation>
    </message>
    <message>
      <source>One address</source>
      <translation>单个地址</translation>
    </message>
    <message>
      <source>One row for each: date, sender, subject, label, probability and verdict.</source>
      <translation>每封一行：日期、发件人、主题、标记、概率和判定。</translation>
    </message>
    <message>
      <source>Only for a server of your own</source>
      <translation>仅用于自建服务器</translation>
    </message>
    <message>
      <source>Only its text suggests that it is not spam, and spam often copies ordinary text. So the filter is unsure.</source>
      <translation>只有正文像正常邮件，而垃圾邮件常用正常文字伪装，因此判为不确定。</translation>
    </message>
    <message>
      <source>Only new mail is moved to the unsure folder.</source>
      <translation>只有新邮件才会移入不确定邮件文件夹。</translation>
    </message>
    <message>
      <source>Only problems</source>
      <translation>仅故障</translation>
    </message>
    <message>
      <source>Open</source>
      <translation>打开</translation>
    </message>
    <message>
      <source>Open &amp;log</source>
      <translation>打开日志(&amp;L)</translation>
    </message>
    <message>
      <source>Open Accounts</source>
      <translation>打开账户</translation>
    </message>
    <message>
      <source>Open nbmail</source>
      <translation>打开 nbmail</translation>
    </message>
    <message>
      <source>Open this link to {site} in your browser?</source>
      <translation>要在浏览器中打开这个指向 {site} 的链接吗？</translation>
    </message>
    <message>
      <source>Other small factors</source>
      <translation>其他次要因素</translation>
    </message>
    <message>
      <source>Outlook .pst files need the “pst” extra: pip install libpff-python, or pipx inject nbmail libpff-python</source>
      <translation>读取 Outlook 的 .pst 文件需要“pst”附加组件：pip install libpff-python，或 pipx inject nbmail libpff-python</translation>
    </message>
    <message>
      <source>Outlook for Mac's .olm archives are not supported; in Outlook, drag the messages to a folder in the Finder, then import that folder</source>
      <translation>不支持 Outlook for Mac 的 .olm 存档；请在 Outlook 中把邮件拖到访达的一个文件夹里，再导入该文件夹</translation>
    </message>
    <message>
      <source>Overridden</source>
      <translation>手动指定</translation>
    </message>
    <message>
      <source>Overridden by you</source>
      <translation>已手动更正</translation>
    </message>
    <message>
      <source>Password</source>
      <translation>密码</translation>
    </message>
    <message>
      <source>Password required</source>
      <translation>需要密码</translation>
    </message>
    <message>
      <source>Pause</source>
      <translation>暂停</translation>
    </message>
    <message>
      <source>Pause for a moment to see the effect of your last {count} labels.</source>
      <translation>稍停片刻，即可看到最近 {count} 次标记的效果。</translation>
    </message>
    <message>
      <source>Paused</source>
      <translation>已暂停</translation>
    </message>
    <message>
      <source>Paused by a restore</source>
      <translation>因恢复备份而暂停</translation>
    </message>
    <message>
      <source>Pictures that it contains are in the HTML tab.</source>
      <translation>内嵌图片请见 HTML 标签页。</translation>
    </message>
    <message>
      <source>Platt</source>
      <translation>Platt 校准</translation>
    </message>
    <message>
      <source>Point at a dot to see its subject. Click to open the message.</source>
      <translation>指向一个点可查看主题，点击可打开邮件。</translation>
    </message>
    <message>
      <source>Port</source>
      <translation>端口</translation>
    </message>
    <message>
      <source>Possibly not spam</source>
      <translation>疑似正常邮件</translation>
    </message>
    <message>
      <source>Possibly spam</source>
      <translation>疑似垃圾邮件</translation>
    </message>
    <message>
      <source>Press N on any message that is not spam, then confirm the rest.</source>
      <translation>遇到正常邮件请按 N，然后确认其余的。</translation>
    </message>
    <message>
      <source>Press S for spam or N for not spam. One Undo reverts it all.</source>
      <translation>按 S 标记为垃圾邮件，按 N 标记为正常邮件。撤销一次即可全部还原。</translation>
    </message>
    <message>
      <source>Press S on any spam, then confirm the rest.</source>
      <translation>遇到垃圾邮件请按 S，然后确认其余的。</translation>
    </message>
    <message>
      <source>Preview and turn on…</source>
      <translation>预览并开启…</translation>
    </message>
    <message>
      <source>Previous message</source>
      <translation>上一封</translation>
    </message>
    <message>
      <source>Progress</source>
      <translation>进度</translation>
    </message>
    <message>
      <source>Provider</source>
      <translation>服务商</translation>
    </message>
    <message>
      <source>Providers empty Junk, often after 30 days, so mail that is moved by mistake can be lost. Check Junk from time to time.</source>
      <translation>服务商会清空垃圾邮件文件夹（通常在 30 天后），被误移的正常邮件可能因此丢失。请不时查看垃圾邮件文件夹。</translation>
    </message>
    <message>
      <source>Providers empty Junk, so check it from time to time.</source>
      <translation>服务商会清空垃圾邮件文件夹，请不时查看。</translation>
    </message>
    <message>
      <source>Quit</source>
      <translation>退出</translation>
    </message>
    <message>
      <source>Quitting cancels it, and leaves the library unchanged.</source>
      <translation>退出会取消该任务，邮件库不会有任何更改。</translation>
    </message>
    <message>
      <source>ROC curve</source>
      <translation>ROC 曲线</translation>
    </message>
    <message>
      <source>Re&amp;move this import…</source>
      <translation>移除此次导入(&amp;M)…</translation>
    </message>
    <message>
      <source>Re&amp;set training…</source>
      <translation>重置训练(&amp;S)…</translation>
    </message>
    <message>
      <source>Re-import mail that I removed</source>
      <translation>重新导入已移除的邮件</translation>
    </message>
    <message>
      <source>Reading</source>
      <translation>阅读</translation>
    </message>
    <message>
      <source>Reading…</source>
      <translation>正在读取…</translation>
    </message>
    <message>
      <source>Ready.</source>
      <translation>已就绪。</translation>
    </message>
    <message>
      <source>Rebuilding</source>
      <translation>正在重建</translation>
    </message>
    <message>
      <source>Recommended</source>
      <translation>推荐</translation>
    </message>
    <message>
      <source>Recounting</source>
      <translation>正在重新计数</translation>
    </message>
    <message>
      <source>Redo</source>
      <translation>重做</translation>
    </message>
    <message>
      <source>Redo {action}</source>
      <translation>重做：{action}</translation>
    </message>
    <message>
      <source>Redoing</source>
      <translation>正在重做</translation>
    </message>
    <message>
      <source>Redone: {action}.</source>
      <translation>已重做：{action}。</translation>
    </message>
    <message>
      <source>Reliability curve</source>
      <translation>可靠性曲线</translation>
    </message>
    <message>
      <source>Remove</source>
      <translation>移除</translation>
    </message>
    <message>
      <source>Remove rule</source>
      <translation>删除规则</translation>
    </message>
    <message>
      <source>Remove the account {name}?</source>
      <translation>要移除账户 {name} 吗？</translation>
    </message>
    <message>
      <source>Remove the category “{name}”?</source>
      <translation>要移除分类“{name}”吗？</translation>
    </message>
    <message>
      <source>Remove the import “{name}”?</source>
      <translation>要移除导入的“{name}”吗？</translation>
    </message>
    <message>
      <source>Remove {messages} from the library?</source>
      <translation>要从邮件库中移除 {messages}吗？</translation>
    </message>
    <message>
      <source>Removed the category “{name}”.</source>
      <translation>已移除分类“{name}”。</translation>
    </message>
    <message>
      <source>Removed {messages} from the library.</source>
      <translation>已从邮件库中移除 {messages}。</translation>
    </message>
    <message>
      <source>Remove…</source>
      <translation>移除…</translation>
    </message>
    <message>
      <source>Removing</source>
      <translation>正在移除</translation>
    </message>
    <message>
      <source>Rename</source>
      <translation>重命名</translation>
    </message>
    <message>
      <source>Rename category</source>
      <translation>重命名分类</translation>
    </message>
    <message>
      <source>Rename…</source>
      <translation>重命名…</translation>
    </message>
    <message>
      <source>Replace the library with “{name}”?</source>
      <translation>要用“{name}”替换邮件库吗？</translation>
    </message>
    <message>
      <source>Replies would go to a different address than the sender's.</source>
      <translation>回复地址与发件人地址不同。</translation>
    </message>
    <message>
      <source>Reply-To: {address}</source>
      <translation>回复至：{address}</translation>
    </message>
    <message>
      <source>Rescoring</source>
      <translation>正在重新评分</translation>
    </message>
    <message>
      <source>Reset</source>
      <translation>重置</translation>
    </message>
    <message>
      <source>Reset &amp;zoom</source>
      <translation>重置缩放(&amp;Z)</translation>
    </message>
    <message>
      <source>Reset the training?</source>
      <translation>要重置训练吗？</translation>
    </message>
    <message>
      <source>Resetting the training</source>
      <translation>正在重置训练</translation>
    </message>
    <message>
      <source>Restore</source>
      <translation>恢复</translation>
    </message>
    <message>
      <source>Restore defaults</source>
      <translation>恢复默认值</translation>
    </message>
    <message>
      <source>Restore library</source>
      <translation>恢复邮件库</translation>
    </message>
    <message>
      <source>Restoring</source>
      <translation>正在恢复</translation>
    </message>
    <message>
      <source>Resume</source>
      <translation>继续</translation>
    </message>
    <message>
      <source>Resume the account {name}?</source>
      <translation>要让账户 {name} 恢复运行吗？</translation>
    </message>
    <message>
      <source>Resume…</source>
      <translation>继续…</translation>
    </message>
    <message>
      <source>Revert</source>
      <translation>还原</translation>
    </message>
    <message>
      <source>Review</source>
      <translation>快速标记</translation>
    </message>
    <message>
      <source>Rule</source>
      <translation>规则</translation>
    </message>
    <message>
      <source>Rule: {pattern}</source>
      <translation>规则：{pattern}</translation>
    </message>
    <message>
      <source>S or N labels all mail from the selected senders.</source>
      <translation>按 S 或 N 标记所选发件人的全部邮件。</translation>
    </message>
    <message>
      <source>S&amp;ort by</source>
      <translation>排序方式(&amp;O)</translation>
    </message>
    <message>
      <source>Save</source>
      <translation>保存</translation>
    </message>
    <message>
      <source>Save attachment</source>
      <translation>保存附件</translation>
    </message>
    <message>
      <source>Saved {path}.</source>
      <translation>已保存 {path}。</translation>
    </message>
    <message>
      <source>Saving the attachment</source>
      <translation>正在保存附件</translation>
    </message>
    <message>
      <source>Scores and thresholds</source>
      <translation>评分与阈值</translation>
    </message>
    <message>
      <source>Scoring the Inbox…</source>
      <translation>正在为收件箱评分…</translation>
    </message>
    <message>
      <source>Scoring {source}</source>
      <translation>正在为 {source} 评分</translation>
    </message>
    <message>
      <source>Scroll the message</source>
      <translation>翻页阅读邮件</translation>
    </message>
    <message>
      <source>Search</source>
      <translation>搜索</translation>
    </message>
    <message>
      <source>Search all mail</source>
      <translation>搜索全部邮件</translation>
    </message>
    <message>
      <source>Search finds letters and digits, and “{text}” has none.</source>
      <translation>只能搜索文字和数字，而“{text}”中没有。</translation>
    </message>
    <message>
      <source>Search looks in senders, subjects and text. You can use "a phrase", -word, from:, to:, subject:, link:, list:, before:2026-03-31, after:, has:attachment and is:spam, not-spam, unsure, new, labelled or unlabelled.</source>
      <translation>搜索范围是发件人、主题和正文。可用 "短语"、-排除词、from:、to:、subject:、link:、list:、before:2026-03-31、after:、has:附件，以及 is:垃圾、正常、不确定、新邮件、已标记或未标记。</translation>
    </message>
    <message>
      <source>Search senders</source>
      <translation>搜索发件人</translation>
    </message>
    <message>
      <source>Search the vocabulary</source>
      <translation>搜索词表</translation>
    </message>
    <message>
      <source>Search words</source>
      <translation>搜索词语</translation>
    </message>
    <message>
      <source>Searching for: {terms}</source>
      <translation>搜索条件：{terms}</translation>
    </message>
    <message>
      <source>Security</source>
      <translation>加密方式</translation>
    </message>
    <message>
      <source>Select &amp;all</source>
      <translation>全选(&amp;A)</translation>
    </message>
    <message>
      <source>Select a message to see the reasons for its score.</source>
      <translation>选择一封邮件，即可查看评分依据。</translation>
    </message>
    <message>
      <source>Select similar</source>
      <translation>选择同类邮件</translation>
    </message>
    <message>
      <source>Sender</source>
      <translation>发件人</translation>
    </message>
    <message>
      <source>Sender r&amp;ules and contacts…</source>
      <translation>发件人规则和联系人(&amp;U)…</translation>
    </message>
    <message>
      <source>Sender rules</source>
      <translation>发件人规则</translation>
    </message>
    <message>
      <source>Sender rules and contacts</source>
      <translation>发件人规则和联系人</translation>
    </message>
    <message>
      <source>Sender rules changed: {count:,}.</source>
      <translation>已更改 {count:,} 条发件人规则。</translation>
    </message>
    <message>
      <source>Senders</source>
      <translation>发件人</translation>
    </message>
    <message>
      <source>Sensitivity</source>
      <translation>灵敏度</translation>
    </message>
    <message>
      <source>Sent mail</source>
      <translation>已发送邮件</translation>
    </message>
    <message>
      <source>Server</source>
      <translation>服务器</translation>
    </message>
    <message>
      <source>Settings</source>
      <translation>设置</translation>
    </message>
    <message>
      <source>Settings saved.</source>
      <translation>设置已保存。</translation>
    </message>
    <message>
      <source>Several messages</source>
      <translation>批量操作</translation>
    </message>
    <message>
      <source>Show conflicts</source>
      <translation>查看冲突的邮件</translation>
    </message>
    <message>
      <source>Show hidden text</source>
      <translation>显示隐藏的文字</translation>
    </message>
    <message>
      <source>Show kept labels</source>
      <translation>查看保留的标记</translation>
    </message>
    <message>
      <source>Show message</source>
      <translation>显示邮件</translation>
    </message>
    <message>
      <source>Show messages</source>
      <translation>显示相关邮件</translation>
    </message>
    <message>
      <source>Show older</source>
      <translation>显示更早的记录</translation>
    </message>
    <message>
      <source>Show the message as</source>
      <translation>邮件的显示方式</translation>
    </message>
    <message>
      <source>Show them</source>
      <translation>查看</translation>
    </message>
    <message>
      <source>Show these messages</source>
      <translation>查看这些邮件</translation>
    </message>
    <message>
      <source>Show {count} more</source>
      <translation>显示其余 {count} 项</translation>
    </message>
    <message>
      <source>Showing {count:,} of {total:,}</source>
      <translation>显示 {count:,} 位，共 {total:,} 位</translation>
    </message>
    <message>
      <source>Sign in</source>
      <translation>登录</translation>
    </message>
    <message>
      <source>Sign in with</source>
      <translation>登录方式</translation>
    </message>
    <message>
      <source>Sign in…</source>
      <translation>登录…</translation>
    </message>
    <message>
      <source>Sign-in required</source>
      <translation>需要登录</translation>
    </message>
    <message>
      <source>Signed in over TLS. Messages in the Inbox: {count:,}.</source>
      <translation>已通过 TLS 登录。收件箱中有 {count:,} 封邮件。</translation>
    </message>
    <message>
      <source>Similar labelled mail</source>
      <translation>相似的已标记邮件</translation>
    </message>
    <message>
      <source>Skip (J)</source>
      <translation>跳过 (J)</translation>
    </message>
    <message>
      <source>Skip for now</source>
      <translation>暂时跳过</translation>
    </message>
    <message>
      <source>Skipped because you had removed them: {count:,}.</source>
      <translation>因你曾将其移除而跳过：{count:,} 封。</translation>
    </message>
    <message>
      <source>Skipped: {count:,}. They offer no unsubscribe address, are already unsubscribed, or send spam, which is safer to block.</source>
      <translation>已跳过 {count:,} 个：没有退订地址、已经退订，或发送的是垃圾邮件（屏蔽更安全）。</translation>
    </message>
    <message>
      <source>Smoothing (alpha)</source>
      <translation>平滑系数（alpha）</translation>
    </message>
    <message>
      <source>Some mail is still not allowed.</source>
      <translation>部分邮件仍未被允许。</translation>
    </message>
    <message>
      <source>Some messages have no features.</source>
      <translation>部分邮件缺少特征数据。</translation>
    </message>
    <message>
      <source>Something went wrong in the background: {cause}</source>
      <translation>后台出错：{cause}</translation>
    </message>
    <message>
      <source>Source</source>
      <translation>源码</translation>
    </message>
    <message>
      <source>Sources</source>
      <translation>来源</translation>
    </message>
    <message>
      <source>Sources to import</source>
      <translation>要导入的来源</translation>
    </message>
    <message>
      <source>Spam</source>
      <translation>垃圾邮件</translation>
    </message>
    <message>
      <source>Spam %</source>
      <translation>垃圾概率</translation>
    </message>
    <message>
      <source>Spam (S)</source>
      <translation>垃圾邮件 (S)</translation>
    </message>
    <message>
      <source>Spam cannot move until this account has a folder named Junk.</source>
      <translation>此账户还没有名为“垃圾邮件”的文件夹，因此无法移动垃圾邮件。</translation>
    </message>
    <message>
      <source>Spam caught</source>
      <translation>拦截的垃圾邮件</translation>
    </message>
    <message>
      <source>Spam in {name} goes to Junk while nbmail is running.</source>
      <translation>nbmail 运行期间，{name} 的垃圾邮件会移入垃圾邮件文件夹。</translation>
    </message>
    <message>
      <source>Spam probability</source>
      <translation>垃圾邮件概率</translation>
    </message>
    <message>
      <source>Spam score</source>
      <translation>垃圾邮件评分</translation>
    </message>
    <message>
      <source>Spam share</source>
      <translation>垃圾邮件占比</translation>
    </message>
    <message>
      <source>Spam threshold</source>
      <translation>垃圾邮件阈值</translation>
    </message>
    <message>
      <source>Spam, from here up</source>
      <translation>此处及以上都是垃圾邮件</translation>
    </message>
    <message>
      <source>Spam: {count:,} of {total:,}</source>
      <translation>共 {total:,} 封，其中垃圾邮件 {count:,} 封</translation>
    </message>
    <message>
      <source>Spreadsheet (CSV)</source>
      <translation>电子表格（CSV）</translation>
    </message>
    <message>
      <source>Spreadsheets (*.csv)</source>
      <translation>电子表格 (*.csv)</translation>
    </message>
    <message>
      <source>Start Review</source>
      <translation>开始快速标记</translation>
    </message>
    <message>
      <source>Start at login</source>
      <translation>开机时自动启动</translation>
    </message>
    <message>
      <source>Start comparing</source>
      <translation>开始比较</translation>
    </message>
    <message>
      <source>Start syncing</source>
      <translation>开始同步</translation>
    </message>
    <message>
      <source>Start syncing…</source>
      <translation>开始同步…</translation>
    </message>
    <message>
      <source>Status</source>
      <translation>状态</translation>
    </message>
    <message>
      <source>Still sending</source>
      <translation>退订后仍来信</translation>
    </message>
    <message>
      <source>Still unsure, for you to label: {count:,}.</source>
      <translation>还有 {count:,} 封不确定，请你标记。</translation>
    </message>
    <message>
      <source>Stopped</source>
      <translation>已停止</translation>
    </message>
    <message>
      <source>Subject</source>
      <translation>主题</translation>
    </message>
    <message>
      <source>Suggested category: {category}</source>
      <translation>推荐分类：{category}</translation>
    </message>
    <message>
      <source>Suspect labels</source>
      <translation>可疑标记</translation>
    </message>
    <message>
      <source>Sync “{name}” first, so that you can see what would move.</source>
      <translation>请先同步“{name}”，以便查看哪些邮件会被移动。</translation>
    </message>
    <message>
      <source>Syncing…</source>
      <translation>正在同步…</translation>
    </message>
    <message>
      <source>Syncing… {fraction:.0%}</source>
      <translation>正在同步… {fraction:.0%}</translation>
    </message>
    <message>
      <source>System default</source>
      <translation>跟随系统</translation>
    </message>
    <message>
      <source>T&amp;heme</source>
      <translation>外观(&amp;H)</translation>
    </message>
    <message>
      <source>Test connection</source>
      <translation>测试连接</translation>
    </message>
    <message>
      <source>Text</source>
      <translation>文本</translation>
    </message>
    <message>
      <source>Text evidence versus header evidence</source>
      <translation>正文依据与邮件头依据对照图</translation>
    </message>
    <message>
      <source>Text versus headers</source>
      <translation>正文与邮件头</translation>
    </message>
    <message>
      <source>Textbook multinomial</source>
      <translation>标准多项式模型</translation>
    </message>
    <message>
      <source>That mailbox is already the account “{name}”.</source>
      <translation>该邮箱已添加为账户“{name}”。</translation>
    </message>
    <message>
      <source>The CA file {path} contains no certificate in PEM format.</source>
      <translation>CA 文件 {path} 中没有 PEM 格式的证书。</translation>
    </message>
    <message>
      <source>The Junk folder is “{folder}”.</source>
      <translation>垃圾邮件文件夹是“{folder}”。</translation>
    </message>
    <message>
      <source>The Junk folder of “{name}” is gone, so mail cannot be moved.</source>
      <translation>“{name}”的垃圾邮件文件夹已不存在，无法移动邮件。</translation>
    </message>
    <message>
      <source>The account “{name}” has been removed or replaced.</source>
      <translation>账户“{name}”已被移除或替换。</translation>
    </message>
    <message>
      <source>The add-on's file</source>
      <translation>附加组件文件</translation>
    </message>
    <message>
      <source>The attachment “{name}” can run as a program.</source>
      <translation>附件“{name}”可以作为程序运行。</translation>
    </message>
    <message>
      <source>The attachment “{name}” contains “{program}”, which can run as a program.</source>
      <translation>附件“{name}”中的“{program}”可以作为程序运行。</translation>
    </message>
    <message>
      <source>The attachment “{name}” is a web page, which can pose as a sign-in form.</source>
      <translation>附件“{name}”是网页，可能伪装成登录页面。</translation>
    </message>
    <message>
      <source>The background worker stopped unexpectedly. Your mail and labels are safe.</source>
      <translation>后台进程意外停止。你的邮件和标记完好无损。</translation>
    </message>
    <message>
      <source>The background worker was restarted.</source>
      <translation>后台进程已重新启动。</translation>
    </message>
    <message>
      <source>The backup was restored.</source>
      <translation>已从备份恢复。</translation>
    </message>
    <message>
      <source>The best is {model}, with alpha {alpha:g}.</source>
      <translation>最佳的是{model}，alpha 为 {alpha:g}。</translation>
    </message>
    <message>
      <source>The browser (OAuth2)</source>
      <translation>浏览器（OAuth2）</translation>
    </message>
    <message>
      <source>The calibration must be one of: {choices}.</source>
      <translation>校准方法须为以下之一：{choices}。</translation>
    </message>
    <message>
      <source>The certificate of {host} has expired, or this computer's date is wrong.</source>
      <translation>{host} 的证书已过期，或者本机日期有误。</translation>
    </message>
    <message>
      <source>The certificate of {host} is not trusted ({cause}). For a server of your own, choose its CA file.</source>
      <translation>{host} 的证书不受信任（{cause}）。如果是你自己的服务器，请指定它的 CA 文件。</translation>
    </message>
    <message>
      <source>The certificate of {host} was issued for another name. Check the server.</source>
      <translation>{host} 的证书是为其他名称签发的。请检查服务器地址。</translation>
    </message>
    <message>
      <source>The command for the password or token did not finish in two minutes.</source>
      <translation>获取密码或令牌的命令未在两分钟内结束。</translation>
    </message>
    <message>
      <source>The command for the password or token failed with status {status}. {stderr}</source>
      <translation>获取密码或令牌的命令失败，退出状态为 {status}。{stderr}</translation>
    </message>
    <message>
      <source>The command for the password or token printed nothing.</source>
      <translation>获取密码或令牌的命令没有任何输出。</translation>
    </message>
    <message>
      <source>The connection to {host} was lost.</source>
      <translation>与 {host} 的连接已断开。</translation>
    </message>
    <message>
      <source>The counts differ from a recount.</source>
      <translation>计数与重新统计的结果不一致。</translation>
    </message>
    <message>
      <source>The daily download must be from 1 to {limit:,} MB.</source>
      <translation>每天的下载量必须在 1 到 {limit:,} MB 之间。</translation>
    </message>
    <message>
      <source>The default, which suits most mail.</source>
      <translation>默认设置，适合大多数情况。</translation>
    </message>
    <message>
      <source>The disk that contains {path} is full. Free some space and try again.</source>
      <translation>{path} 所在的磁盘已满。请腾出空间后重试。</translation>
    </message>
    <message>
      <source>The evidence is mixed, so the filter is unsure.</source>
      <translation>正反依据都有，无法确定。</translation>
    </message>
    <message>
      <source>The evidence is weak, so the filter is unsure.</source>
      <translation>依据不足，无法确定。</translation>
    </message>
    <message>
      <source>The export was stopped. No file was written.</source>
      <translation>导出已停止，没有写入任何文件。</translation>
    </message>
    <message>
      <source>The file's pages are damaged.</source>
      <translation>文件的数据页已损坏。</translation>
    </message>
    <message>
      <source>The filter can be trained on the mail now in these folders. Click a label to change it. Mail that arrives later is scored, and is not used for training until you label or move it.</source>
      <translation>可以用这些文件夹中现有的邮件训练过滤器。点击标记即可更改。以后收到的邮件只评分，标记或移动之后才会用于训练。</translation>
    </message>
    <message>
      <source>The filter catches about {recall:.0%} of your spam ({low:.0%} to {high:.0%}), with under {bound} false positives, as far as {count:,} non-spam labels can show.</source>
      <translation>过滤器能拦截约 {recall:.0%} 的垃圾邮件（{low:.0%} 至 {high:.0%}）；根据 {count:,} 封已标记的正常邮件，只能确定误判率低于 {bound}。</translation>
    </message>
    <message>
      <source>The filter classifies nothing as spam until it is trained on {ham} non-spam messages and {spam} spam.</source>
      <translation>用 {ham} 封正常邮件和 {spam} 封垃圾邮件训练之后，过滤器才会判定垃圾邮件。</translation>
    </message>
    <message>
      <source>The filter could not be measured</source>
      <translation>无法评估过滤器</translation>
    </message>
    <message>
      <source>The filter has seen almost no non-spam mail {kind}, so it needs stronger evidence to classify this as spam.</source>
      <translation>过滤器几乎没见过{kind}正常邮件，因此需要更充分的依据才会判为垃圾邮件。</translation>
    </message>
    <message>
      <source>The filter has too few labels to classify anything as spam yet.</source>
      <translation>标记还太少，过滤器暂时不会把任何邮件判为垃圾邮件。</translation>
    </message>
    <message>
      <source>The filter is ready. Next, turn filtering on.</source>
      <translation>过滤器已就绪。下一步：开启过滤。</translation>
    </message>
    <message>
      <source>The filter is sure about everything</source>
      <translation>没有不确定的邮件</translation>
    </message>
    <message>
      <source>The filter is trained on all of this as not spam.</source>
      <translation>这些邮件将全部作为正常邮件用于训练。</translation>
    </message>
    <message>
      <source>The filter is trained on all of this as spam.</source>
      <translation>这些邮件将全部作为垃圾邮件用于训练。</translation>
    </message>
    <message>
      <source>The filter needs more training before it classifies anything as spam. Labels needed: {missing}.</source>
      <translation>训练尚未完成，暂不会判定垃圾邮件。还需标记：{missing}。</translation>
    </message>
    <message>
      <source>The filter scores this mail, and is trained on it only when you label it.</source>
      <translation>这些邮件只评分，标记之后才会用于训练。</translation>
    </message>
    <message>
      <source>The filter suspects that this label is wrong, so the score decides.</source>
      <translation>此标记可能有误，因此以评分为准。</translation>
    </message>
    <message>
      <source>The filter would catch only about {recall:.0%} of spam. {cause}</source>
      <translation>过滤器只能拦截约 {recall:.0%} 的垃圾邮件。{cause}</translation>
    </message>
    <message>
      <source>The filter's score without your label.</source>
      <translation>不参考你的标记时，过滤器给出的评分。</translation>
    </message>
    <message>
      <source>The fit's weighted counts differ from a recount.</source>
      <translation>拟合所用的加权计数与重新统计的结果不一致。</translation>
    </message>
    <message>
      <source>The folder “{folder}” is missing, so unsure mail stays in the Inbox.</source>
      <translation>文件夹“{folder}”不存在，因此不确定的邮件会留在收件箱。</translation>
    </message>
    <message>
      <source>The folders of your mail will be listed here.</source>
      <translation>邮件所在的文件夹会列在这里。</translation>
    </message>
    <message>
      <source>The further apart spam and non-spam are, the better. Drag a line to see what another threshold would do.</source>
      <translation>正常邮件和垃圾邮件分得越开越好。拖动竖线，可以看到换一个阈值的效果。</translation>
    </message>
    <message>
      <source>The last attempt to upgrade {path} failed: {cause}</source>
      <translation>上次升级 {path} 失败：{cause}</translation>
    </message>
    <message>
      <source>The library has {current}.

The backup has {backup}.

The current library is backed up first.</source>
      <translation>邮件库现有 {current}。

备份中有 {backup}。

替换前会先备份当前的邮件库。</translation>
    </message>
    <message>
      <source>The library is unchanged.</source>
      <translation>邮件库未作更改。</translation>
    </message>
    <message>
      <source>The line shows every threshold, and the dot the current one. The nearer the top left corner, the better.</source>
      <translation>曲线涵盖所有阈值，圆点是当前阈值。曲线越靠近左上角越好。</translation>
    </message>
    <message>
      <source>The log is empty.</source>
      <translation>日志为空。</translation>
    </message>
    <message>
      <source>The mail labelled not spam is nearly all alike. Label other kinds of mail as not spam.</source>
      <translation>已标记的正常邮件几乎都很相似。请再标记一些其他类型的正常邮件。</translation>
    </message>
    <message>
      <source>The mail or labels in {path} are damaged, and it was left as it is. Restore a backup.</source>
      <translation>{path} 中的邮件或标记已损坏，文件未作改动。请从备份恢复。</translation>
    </message>
    <message>
      <source>The mail that the filter is trained on.</source>
      <translation>用于训练过滤器的邮件。</translation>
    </message>
    <message>
      <source>The mail was removed, but its text is not yet wiped from the file. {cause}</source>
      <translation>邮件已移除，但其内容尚未从文件中擦除。{cause}</translation>
    </message>
    <message>
      <source>The message has been moved again since.</source>
      <translation>这封邮件此后又被移动过。</translation>
    </message>
    <message>
      <source>The message is no longer in that folder.</source>
      <translation>这封邮件已不在该文件夹中。</translation>
    </message>
    <message>
      <source>The new thresholds are in use.</source>
      <translation>新的阈值已生效。</translation>
    </message>
    <message>
      <source>The newest {count:,} are listed.</source>
      <translation>这里列出最新的 {count:,} 封。</translation>
    </message>
    <message>
      <source>The not-spam threshold must be above 0 and no higher than the spam threshold.</source>
      <translation>正常邮件阈值须大于 0，且不高于垃圾邮件阈值。</translation>
    </message>
    <message>
      <source>The number of top words must be a whole number.</source>
      <translation>保留的词语数须为整数。</translation>
    </message>
    <message>
      <source>The number of top words must be from 0 (all) to {high:,}.</source>
      <translation>保留的词语数须在 0（全部）到 {high:,} 之间。</translation>
    </message>
    <message>
      <source>The password for {user} is needed.</source>
      <translation>需要 {user} 的密码。</translation>
    </message>
    <message>
      <source>The previous library is saved in {path}.</source>
      <translation>恢复前的邮件库保存在 {path}。</translation>
    </message>
    <message>
      <source>The rule does not apply to mail from {author} through {relay}, where the author could be forged. If you trust all mail from {relay}, allow that address.</source>
      <translation>该规则不适用于 {author} 经 {relay} 转发的邮件，因为其作者可能被伪造。如果你信任来自 {relay} 的所有邮件，请允许该地址。</translation>
    </message>
    <message>
      <source>The same &amp;campaign</source>
      <translation>同一批群发(&amp;C)</translation>
    </message>
    <message>
      <source>The same &amp;sender</source>
      <translation>同一发件人(&amp;S)</translation>
    </message>
    <message>
      <source>The same as the address</source>
      <translation>与邮箱地址相同</translation>
    </message>
    <message>
      <source>The same mailing &amp;list</source>
      <translation>同一邮件列表(&amp;L)</translation>
    </message>
    <message>
      <source>The same mailing list</source>
      <translation>同一邮件列表</translation>
    </message>
    <message>
      <source>The score is calculated without this label.</source>
      <translation>评分时未参考此标记。</translation>
    </message>
    <message>
      <source>The search index is damaged.</source>
      <translation>搜索索引已损坏。</translation>
    </message>
    <message>
      <source>The sender could not be verified, and may be forged.</source>
      <translation>发件人未通过验证，可能是伪造的。</translation>
    </message>
    <message>
      <source>The sender's domain, {domain}, looks like {imitated}, which you know.</source>
      <translation>发件人的域名 {domain} 形似你熟悉的 {imitated}。</translation>
    </message>
    <message>
      <source>The sender's name says {brand}, but {domain} is not one of its known domains.</source>
      <translation>发件人自称 {brand}，但 {domain} 不是该品牌的已知域名。</translation>
    </message>
    <message>
      <source>The sender's name shows a different address from the real one.</source>
      <translation>发件人名称中的地址与实际地址不符。</translation>
    </message>
    <message>
      <source>The sender's name shows {displayed}, but the message is from {address}.</source>
      <translation>发件人名称显示为 {displayed}，邮件实际却来自 {address}。</translation>
    </message>
    <message>
      <source>The server does not announce new mail, so it is checked every {seconds:,} seconds.</source>
      <translation>服务器不推送新邮件，因此每 {seconds:,} 秒检查一次。</translation>
    </message>
    <message>
      <source>The server has just renumbered its mail. Sync again.</source>
      <translation>服务器刚刚为邮件重新编号。请重新同步。</translation>
    </message>
    <message>
      <source>The sign-in gave no refresh token, so nbmail could not stay signed in.</source>
      <translation>这次登录没有返回刷新令牌，nbmail 无法保持登录状态。</translation>
    </message>
    <message>
      <source>The sign-in of {user} has expired or was revoked. Sign in again in Accounts, or with 'nbmail account set --oauth'.</source>
      <translation>{user} 的登录已过期或被撤销。请在“账户”中重新登录，或运行 'nbmail account set --oauth'。</translation>
    </message>
    <message>
      <source>The sign-in was not completed in time. Try again.</source>
      <translation>登录超时，请重试。</translation>
    </message>
    <message>
      <source>The spam threshold must be at least 0.5 (50%) and less than 1 (100%).</source>
      <translation>垃圾邮件阈值须不低于 0.5（50%）且小于 1（100%）。</translation>
    </message>
    <message>
      <source>The stored features or counts are damaged.</source>
      <translation>存储的特征或计数已损坏。</translation>
    </message>
    <message>
      <source>The time between checks must be from a second to a day.</source>
      <translation>检查间隔须在一秒到一天之间。</translation>
    </message>
    <message>
      <source>The training was reset. Undo brings the labels back.</source>
      <translation>训练已重置。撤销即可找回标记。</translation>
    </message>
    <message>
      <source>The whole messages, for a mail client or another library.</source>
      <translation>完整的邮件，可供邮件客户端或另一个邮件库使用。</translation>
    </message>
    <message>
      <source>The window needs a system library that is missing ({cause}). On Debian or Ubuntu, run: sudo apt install {packages}</source>
      <translation>缺少窗口所需的系统库（{cause}）。在 Debian 或 Ubuntu 上请运行：sudo apt install {packages}</translation>
    </message>
    <message>
      <source>The word model must be one of: {choices}.</source>
      <translation>词语模型须为以下之一：{choices}。</translation>
    </message>
    <message>
      <source>The words most typical of non-spam, with the number of labelled messages that contain each.</source>
      <translation>正常邮件中最典型的词语，以及含有该词的已标记邮件数。</translation>
    </message>
    <message>
      <source>The words most typical of spam, with the number of labelled messages that contain each.</source>
      <translation>垃圾邮件中最典型的词语，以及含有该词的已标记邮件数。</translation>
    </message>
    <message>
      <source>The words that best separate spam from non-spam: both common and one-sided.</source>
      <translation>最能区分垃圾邮件和正常邮件的词语：既常见，又明显偏向一方。</translation>
    </message>
    <message>
      <source>Theme</source>
      <translation>主题外观</translation>
    </message>
    <message>
      <source>Then this page can measure how well the filter does on your own mail.</source>
      <translation>之后，这里就能评估过滤器在你自己的邮件上效果如何。</translation>
    </message>
    <message>
      <source>There is already a label “{name}”.</source>
      <translation>已有名为“{name}”的标记。</translation>
    </message>
    <message>
      <source>There is already an account “{name}”.</source>
      <translation>已有名为“{name}”的账户。</translation>
    </message>
    <message>
      <source>There is no account yet. Add one with 'nbmail account add'.</source>
      <translation>还没有账户。请用“nbmail account add”添加。</translation>
    </message>
    <message>
      <source>There is no account “{name}”.</source>
      <translation>没有名为“{name}”的账户。</translation>
    </message>
    <message>
      <source>There is no backup at {path}.</source>
      <translation>{path} 处没有备份。</translation>
    </message>
    <message>
      <source>There is no display to open the window on. Run nbmail from a desktop or through “ssh -X”, or use the commands that “nbmail --help” lists.</source>
      <translation>没有可用于打开窗口的显示器。请在桌面环境中或通过“ssh -X”运行 nbmail，或使用“nbmail --help”列出的命令。</translation>
    </message>
    <message>
      <source>There is no folder “{folder}” for unsure mail. Create one in your mail client.</source>
      <translation>没有可用于存放不确定邮件的文件夹“{folder}”。请在邮件客户端中创建一个。</translation>
    </message>
    <message>
      <source>There is no folder “{folder}” that could be Junk. There are: {names}.</source>
      <translation>没有可用作垃圾邮件文件夹的文件夹“{folder}”。现有文件夹：{names}。</translation>
    </message>
    <message>
      <source>There is no keyring, so nbmail will ask for the password each time it starts.</source>
      <translation>没有可用的密钥环，nbmail 每次启动时都会询问密码。</translation>
    </message>
    <message>
      <source>There is no keyring, so nbmail will ask you to sign in each time it starts.</source>
      <translation>没有可用的密钥环，nbmail 每次启动时都会请你登录。</translation>
    </message>
    <message>
      <source>There is no label “{name}”. Use spam or ham, or add it as a category first.</source>
      <translation>没有名为“{name}”的标记。请使用 spam 或 ham，或先将其添加为分类。</translation>
    </message>
    <message>
      <source>There is no library at {path}. Import some mail first.</source>
      <translation>{path} 处没有邮件库。请先导入邮件。</translation>
    </message>
    <message>
      <source>There is no message {id} in the library.</source>
      <translation>邮件库中没有邮件 {id}。</translation>
    </message>
    <message>
      <source>There is no move {id} in the log.</source>
      <translation>记录中没有编号为 {id} 的移动。</translation>
    </message>
    <message>
      <source>There is no rule for {sender}.</source>
      <translation>没有针对 {sender} 的规则。</translation>
    </message>
    <message>
      <source>There is not enough memory for that.</source>
      <translation>内存不足，无法完成。</translation>
    </message>
    <message>
      <source>There is nothing to unsubscribe from.</source>
      <translation>没有可退订的发件人。</translation>
    </message>
    <message>
      <source>These are the messages that would train the filter fastest.</source>
      <translation>标记这些邮件，对过滤器的帮助最大。</translation>
    </message>
    <message>
      <source>These tables had damaged pages and may have lost rows: {tables}. Import your mail again to add any that is missing. nbmail moves no mail until you resume each account or turn moving on for Thunderbird. The damaged file is kept as {path}.</source>
      <translation>以下数据表有页面损坏，可能丢失了记录：{tables}。请重新导入邮件，以补回缺失的部分。在恢复各账户或为 Thunderbird 重新开启移动之前，nbmail 不会移动任何邮件。损坏的文件保留为 {path}。</translation>
    </message>
    <message>
      <source>They never show a subject or a sender.</source>
      <translation>通知从不显示主题或发件人。</translation>
    </message>
    <message>
      <source>This can be turned on once the account is synced.</source>
      <translation>账户同步完成后即可开启。</translation>
    </message>
    <message>
      <source>This can take a minute. Nothing changes until you choose a model.</source>
      <translation>可能需要一分钟左右。在你选用某个模型之前，不会有任何改动。</translation>
    </message>
    <message>
      <source>This cannot be undone. Your mail files and accounts are not touched.</source>
      <translation>此操作无法撤销。你的邮件文件和账户不受影响。</translation>
    </message>
    <message>
      <source>This computer</source>
      <translation>本机</translation>
    </message>
    <message>
      <source>This desktop has no system tray. Minimise the window to keep filtering.</source>
      <translation>当前桌面没有系统托盘。要继续过滤，请最小化窗口。</translation>
    </message>
    <message>
      <source>This is the text that the message hides. Its words are not scored.</source>
      <translation>这是邮件隐藏的文字，其中的词不参与评分。</translation>
    </message>
    <message>
      <source>This label came from its folder, and the filter suspects that it is wrong. Press S or N to confirm or correct it.</source>
      <translation>此标记来自所在文件夹，可能有误。按 S 或 N 即可确认或更正。</translation>
    </message>
    <message>
      <source>This link is not a web or email address, so it cannot be opened.</source>
      <translation>此链接不是网址或邮箱地址，无法打开。</translation>
    </message>
    <message>
      <source>This looks like spam, so unsubscribing is not advised: it tells the sender that your address is in use. Unless you signed up for this mail, block the sender instead.</source>
      <translation>这封邮件疑似垃圾邮件，不建议退订：退订会让对方知道你的邮箱有人使用。如果不是你自己订阅的，请改为屏蔽发件人。</translation>
    </message>
    <message>
      <source>This mail failed sender verification, so its sender may be forged.</source>
      <translation>这些邮件未通过发件人验证，发件人可能是伪造的。</translation>
    </message>
    <message>
      <source>This message contains hidden text.</source>
      <translation>这封邮件含有隐藏文字。</translation>
    </message>
    <message>
      <source>This message has no text.</source>
      <translation>这封邮件没有正文。</translation>
    </message>
    <message>
      <source>This message is encrypted. nbmail cannot read it, and scores only its headers.</source>
      <translation>这封邮件已加密。nbmail 无法读取内容，只根据邮件头判断。</translation>
    </message>
    <message>
      <source>This message is in Junk, but may not be spam.</source>
      <translation>这封邮件在垃圾邮件文件夹中，但可能是正常邮件。</translation>
    </message>
    <message>
      <source>This message is long. Show more</source>
      <translation>这封邮件很长，显示更多</translation>
    </message>
    <message>
      <source>This provider needs a registered OAuth2 client ID, and nbmail has none. Enter one of your own, as the manual describes, or filter this account with the Thunderbird add-on.</source>
      <translation>该服务商要求使用已注册的 OAuth2 客户端 ID，而 nbmail 没有。请按手册的说明填写你自己的 ID，或改用 Thunderbird 附加组件过滤此账户。</translation>
    </message>
    <message>
      <source>Thresholds</source>
      <translation>阈值</translation>
    </message>
    <message>
      <source>Thunderbird has not downloaded it, or it is too large</source>
      <translation>Thunderbird 尚未下载它，或者它太大</translation>
    </message>
    <message>
      <source>Thunderbird is not connected to this library. Connect it first.</source>
      <translation>Thunderbird 尚未连接到这个邮件库。请先连接。</translation>
    </message>
    <message>
      <source>Thunderbird marks new spam, and leaves it in the Inbox.</source>
      <translation>Thunderbird 会标记新的垃圾邮件，但仍留在收件箱。</translation>
    </message>
    <message>
      <source>Thunderbird moves new spam to Junk.</source>
      <translation>Thunderbird 会把新的垃圾邮件移入垃圾邮件文件夹。</translation>
    </message>
    <message>
      <source>Thunderbird profile “{name}”</source>
      <translation>Thunderbird 配置文件“{name}”</translation>
    </message>
    <message>
      <source>Thunderbird's database, under {domain}</source>
      <translation>Thunderbird 数据库中 {domain} 的条目</translation>
    </message>
    <message>
      <source>Thunderbird's own junk filter is still on for {names}. Its moves could be mistaken for yours.</source>
      <translation>Thunderbird 自带的垃圾邮件过滤在 {names} 中仍然开启。它移动的邮件可能被当作是你移动的。</translation>
    </message>
    <message>
      <source>Thunderbird, through an add-on</source>
      <translation>Thunderbird（通过附加组件）</translation>
    </message>
    <message>
      <source>To Junk, as spam</source>
      <translation>移入垃圾邮件文件夹（自动）</translation>
    </message>
    <message>
      <source>To Junk, as you chose</source>
      <translation>移入垃圾邮件文件夹（你的选择）</translation>
    </message>
    <message>
      <source>To Junk, as you labelled it</source>
      <translation>移入垃圾邮件文件夹（你的标记）</translation>
    </message>
    <message>
      <source>To Junk, by Undo</source>
      <translation>移入垃圾邮件文件夹（撤销）</translation>
    </message>
    <message>
      <source>To restore them, import with “Re-import mail that I removed”.</source>
      <translation>如需恢复，请在导入时勾选“重新导入已移除的邮件”。</translation>
    </message>
    <message>
      <source>To the Inbox, as not spam</source>
      <translation>移回收件箱（正常邮件）</translation>
    </message>
    <message>
      <source>To the Inbox, by Undo</source>
      <translation>移回收件箱（撤销）</translation>
    </message>
    <message>
      <source>To the unsure folder</source>
      <translation>移入不确定邮件文件夹</translation>
    </message>
    <message>
      <source>To: {recipients}</source>
      <translation>收件人：{recipients}</translation>
    </message>
    <message>
      <source>Too few labels to measure the filter: label {ham} more as not spam and {spam} more as spam.</source>
      <translation>标记太少，无法评估过滤器：请再标记 {ham} 封正常邮件和 {spam} 封垃圾邮件。</translation>
    </message>
    <message>
      <source>Toolbar</source>
      <translation>工具栏</translation>
    </message>
    <message>
      <source>Total (log odds)</source>
      <translation>合计（对数几率）</translation>
    </message>
    <message>
      <source>Train</source>
      <translation>训练</translation>
    </message>
    <message>
      <source>Train from folders</source>
      <translation>用文件夹训练</translation>
    </message>
    <message>
      <source>Train from folders…</source>
      <translation>用文件夹训练…</translation>
    </message>
    <message>
      <source>Train the filter</source>
      <translation>训练过滤器</translation>
    </message>
    <message>
      <source>Trained on {ham:,} non-spam and {spam:,} spam</source>
      <translation>已用 {ham:,} 封正常邮件和 {spam:,} 封垃圾邮件训练</translation>
    </message>
    <message>
      <source>Training</source>
      <translation>训练</translation>
    </message>
    <message>
      <source>Training…</source>
      <translation>正在训练…</translation>
    </message>
    <message>
      <source>Try again</source>
      <translation>重试</translation>
    </message>
    <message>
      <source>Trying again soon</source>
      <translation>稍后重试</translation>
    </message>
    <message>
      <source>Tuned multinomial</source>
      <translation>优化的多项式模型</translation>
    </message>
    <message>
      <source>Turn filtering on</source>
      <translation>开启过滤</translation>
    </message>
    <message>
      <source>Turn on</source>
      <translation>开启</translation>
    </message>
    <message>
      <source>Turn on IMAP in Outlook.com's settings, where it is off at first. It takes OAuth2, and no password.</source>
      <translation>请在 Outlook.com 的设置中开启 IMAP（默认是关闭的）。它只接受 OAuth2，不接受密码。</translation>
    </message>
    <message>
      <source>Turn on IMAP in QQ Mail's settings, and enter the authorisation code that it shows, not your QQ password. Set it to give clients all your mail, or they see only the recent.</source>
      <translation>请在 QQ 邮箱的设置中开启 IMAP，并填写它给出的授权码，而不是 QQ 密码。请把收取选项设为全部邮件，否则客户端只能看到最近的邮件。</translation>
    </message>
    <message>
      <source>Turn on IMAP in the webmail's settings, and enter the authorisation code that it shows, not your password. Set it to give clients all your mail, or they see only the recent.</source>
      <translation>请在网页邮箱的设置中开启 IMAP，并填写它给出的授权码，而不是登录密码。请把收取选项设为全部邮件，否则客户端只能看到最近的邮件。</translation>
    </message>
    <message>
      <source>Turns scores into probabilities by a smooth curve.</source>
      <translation>用平滑曲线把评分换算成概率。</translation>
    </message>
    <message>
      <source>Turns scores into probabilities by steps. Needs many labels.</source>
      <translation>用阶梯函数把评分换算成概率，需要大量标记。</translation>
    </message>
    <message>
      <source>Unchanged</source>
      <translation>不更改</translation>
    </message>
    <message>
      <source>Under the gear, choose Install Add-on From File, and pick the file that nbmail has written.</source>
      <translation>点击齿轮图标，选择“从文件安装附加组件”，再选中 nbmail 生成的文件。</translation>
    </message>
    <message>
      <source>Undo</source>
      <translation>撤销</translation>
    </message>
    <message>
      <source>Undo move</source>
      <translation>撤销移动</translation>
    </message>
    <message>
      <source>Undo moves a message back permanently, without training the filter. To train it too, show the message and click Not spam.</source>
      <translation>撤销会把邮件放回原处且不再自动移走，但不会训练过滤器。若要同时训练，请显示该邮件并点击“正常邮件”。</translation>
    </message>
    <message>
      <source>Undo {action}</source>
      <translation>撤销：{action}</translation>
    </message>
    <message>
      <source>Undoing</source>
      <translation>正在撤销</translation>
    </message>
    <message>
      <source>Undone: {action}.</source>
      <translation>已撤销：{action}。</translation>
    </message>
    <message>
      <source>Unlabelled</source>
      <translation>未标记</translation>
    </message>
    <message>
      <source>Unmute</source>
      <translation>启用</translation>
    </message>
    <message>
      <source>Unmuted “{word}”.</source>
      <translation>已启用“{word}”。</translation>
    </message>
    <message>
      <source>Unsubscribe</source>
      <translation>退订</translation>
    </message>
    <message>
      <source>Unsubscribe again for the other {count:,}.</source>
      <translation>其余 {count:,} 个请再点一次“退订”。</translation>
    </message>
    <message>
      <source>Unsubscribe anyway</source>
      <translation>仍要退订</translation>
    </message>
    <message>
      <source>Unsubscribe at</source>
      <translation>退订地址</translation>
    </message>
    <message>
      <source>Unsubscribe from these senders?</source>
      <translation>要退订这些发件人吗？</translation>
    </message>
    <message>
      <source>Unsubscribe from {sender}?</source>
      <translation>要退订 {sender} 吗？</translation>
    </message>
    <message>
      <source>Unsubscribed</source>
      <translation>已退订</translation>
    </message>
    <message>
      <source>Unsubscribed on {date}. Messages since: {count:,}.</source>
      <translation>已于 {date}退订，此后又收到 {count:,} 封。</translation>
    </message>
    <message>
      <source>Unsubscribe…</source>
      <translation>退订…</translation>
    </message>
    <message>
      <source>Unsure</source>
      <translation>不确定</translation>
    </message>
    <message>
      <source>Unsure folder</source>
      <translation>不确定邮件文件夹</translation>
    </message>
    <message>
      <source>Unsure mail stays in the Inbox</source>
      <translation>不确定的邮件留在收件箱</translation>
    </message>
    <message>
      <source>Until you confirm or correct suspect labels, they are left out of these figures.</source>
      <translation>可疑标记在确认或更正之前，不计入这些数字。</translation>
    </message>
    <message>
      <source>Upgrading {path} needs {required} MB of free disk space, and {free} MB are free.</source>
      <translation>升级 {path} 需要 {required} MB 可用磁盘空间，目前只有 {free} MB。</translation>
    </message>
    <message>
      <source>Use OAuth2 sign-in or a command, not both.</source>
      <translation>OAuth2 登录和命令只能选用一种。</translation>
    </message>
    <message>
      <source>Use only this many of the most informative words.</source>
      <translation>只使用这么多个区分度最高的词语。</translation>
    </message>
    <message>
      <source>Use the Thunderbird add-on…</source>
      <translation>使用 Thunderbird 附加组件…</translation>
    </message>
    <message>
      <source>Use the best</source>
      <translation>使用最佳模型</translation>
    </message>
    <message>
      <source>Use the selected</source>
      <translation>使用所选模型</translation>
    </message>
    <message>
      <source>Use these thresholds</source>
      <translation>使用这些阈值</translation>
    </message>
    <message>
      <source>User name</source>
      <translation>用户名</translation>
    </message>
    <message>
      <source>Verdict</source>
      <translation>判定</translation>
    </message>
    <message>
      <source>Verdicts</source>
      <translation>判定</translation>
    </message>
    <message>
      <source>Views</source>
      <translation>视图</translation>
    </message>
    <message>
      <source>Vocabulary</source>
      <translation>词表</translation>
    </message>
    <message>
      <source>Waiting for the add-on to start in Thunderbird.</source>
      <translation>正在等待附加组件在 Thunderbird 中启动。</translation>
    </message>
    <message>
      <source>Waiting to move to Junk</source>
      <translation>等待移入垃圾邮件</translation>
    </message>
    <message>
      <source>Waiting to move to the Inbox</source>
      <translation>等待移入收件箱</translation>
    </message>
    <message>
      <source>Warnings</source>
      <translation>警告</translation>
    </message>
    <message>
      <source>Week of</source>
      <translation>每周起始日</translation>
    </message>
    <message>
      <source>Weight</source>
      <translation>权重</translation>
    </message>
    <message>
      <source>Welcome to nbmail</source>
      <translation>欢迎使用 nbmail</translation>
    </message>
    <message>
      <source>What could not be read</source>
      <translation>无法读取的内容</translation>
    </message>
    <message>
      <source>What does catching more cost?</source>
      <translation>提高拦截率会增加多少误判？</translation>
    </message>
    <message>
      <source>What has arrived since you last looked, spam included.</source>
      <translation>上次查看之后到达的邮件，包括垃圾邮件。</translation>
    </message>
    <message>
      <source>What to explain</source>
      <translation>要解释的内容</translation>
    </message>
    <message>
      <source>When</source>
      <translation>时间</translation>
    </message>
    <message>
      <source>Where is your mail?</source>
      <translation>你的邮件在哪里？</translation>
    </message>
    <message>
      <source>Which model suits your mail?</source>
      <translation>哪种模型最适合你的邮件？</translation>
    </message>
    <message>
      <source>Which words</source>
      <translation>词语范围</translation>
    </message>
    <message>
      <source>While it runs, nbmail checks these accounts for new mail, alongside your usual mail client.</source>
      <translation>nbmail 运行时会自动收取这些账户的新邮件，你可以照常使用原来的邮件客户端。</translation>
    </message>
    <message>
      <source>While spam is moved, unsure mail goes to “{folder}”.</source>
      <translation>开启移动垃圾邮件后，不确定的邮件会移入“{folder}”。</translation>
    </message>
    <message>
      <source>Whole domain</source>
      <translation>整个域名</translation>
    </message>
    <message>
      <source>Why: your choice</source>
      <translation>原因：你的选择</translation>
    </message>
    <message>
      <source>Why: {percent} spam</source>
      <translation>原因：垃圾邮件概率 {percent}</translation>
    </message>
    <message>
      <source>Why: {percent} {name}</source>
      <translation>原因：{name} {percent}</translation>
    </message>
    <message>
      <source>Why?</source>
      <translation>为什么？</translation>
    </message>
    <message>
      <source>With nbmail's add-on, Thunderbird marks new spam in any of its accounts, even while this window is closed. Its Junk and Not Junk commands train the filter. Mail that is already there is left alone.</source>
      <translation>装上 nbmail 的附加组件后，即使本窗口已关闭，Thunderbird 也会标记各个账户中新到的垃圾邮件。你在其中标记或取消标记垃圾邮件，都会训练过滤器。已有的邮件保持原样。</translation>
    </message>
    <message>
      <source>With “{word}”</source>
      <translation>含“{word}”</translation>
    </message>
    <message>
      <source>Without a label, only the newest mail is fetched from the Inbox and Junk, and none from other folders.</source>
      <translation>没有标记时，收件箱和垃圾邮件文件夹只获取最新的邮件，其他文件夹不获取。</translation>
    </message>
    <message>
      <source>Word</source>
      <translation>词语</translation>
    </message>
    <message>
      <source>Word limit</source>
      <translation>词数上限</translation>
    </message>
    <message>
      <source>Word model</source>
      <translation>词语模型</translation>
    </message>
    <message>
      <source>Wording</source>
      <translation>邮件内容</translation>
    </message>
    <message>
      <source>Words</source>
      <translation>词语</translation>
    </message>
    <message>
      <source>Would more labels help?</source>
      <translation>多做些标记有用吗？</translation>
    </message>
    <message>
      <source>Write to this address?</source>
      <translation>要给这个地址写邮件吗？</translation>
    </message>
    <message>
      <source>You are using the best of these.</source>
      <translation>你正在使用其中最佳的模型。</translation>
    </message>
    <message>
      <source>You can stop here, and correct it as mail comes in.</source>
      <translation>现在可以结束，以后发现误判时再更正即可。</translation>
    </message>
    <message>
      <source>You have set your own thresholds under Advanced.</source>
      <translation>你已在“高级”中自定义阈值。</translation>
    </message>
    <message>
      <source>You imported this as “{label}”.</source>
      <translation>你导入时将它标记为“{label}”。</translation>
    </message>
    <message>
      <source>You know “{name}” as {imitated}, but this message is from {address}.</source>
      <translation>你的联系人“{name}”通常使用 {imitated}，而这封邮件来自 {address}。</translation>
    </message>
    <message>
      <source>You labelled an earlier message from {sender} as not spam.</source>
      <translation>你曾将 {sender} 的一封邮件标记为正常邮件。</translation>
    </message>
    <message>
      <source>You labelled an earlier message from {sender} as spam.</source>
      <translation>你曾将 {sender} 的一封邮件标记为垃圾邮件。</translation>
    </message>
    <message>
      <source>You labelled this “{label}” by moving it.</source>
      <translation>你通过移动将它标记为“{label}”。</translation>
    </message>
    <message>
      <source>You labelled this “{label}”.</source>
      <translation>你已将它标记为“{label}”。</translation>
    </message>
    <message>
      <source>You see what would move before this is turned on.</source>
      <translation>开启之前，你会先看到哪些邮件会被移动。</translation>
    </message>
    <message>
      <source>You sign in on the provider's page. nbmail keeps only a token, in the system keyring.</source>
      <translation>你将在服务商的页面上登录。nbmail 只在系统密钥环中保存一个令牌。</translation>
    </message>
    <message>
      <source>You unsubscribed on {date}, but this sender is still sending mail.</source>
      <translation>你已于 {date}退订，但此发件人仍在来信。</translation>
    </message>
    <message>
      <source>You unsubscribed on {date}. Click to do it again.</source>
      <translation>你已于 {date}退订。点击可再次退订。</translation>
    </message>
    <message>
      <source>Your browser will open a page at {site}. You may have to confirm there.</source>
      <translation>浏览器将打开 {site} 的页面，可能还需要在那里确认。</translation>
    </message>
    <message>
      <source>Your choice makes this not spam. The filter alone would have had doubts.</source>
      <translation>已按你的选择判为正常邮件；仅凭评分无法确定。</translation>
    </message>
    <message>
      <source>Your choice makes this spam. The filter alone would have missed it.</source>
      <translation>已按你的选择判为垃圾邮件；仅凭评分不会拦截。</translation>
    </message>
    <message>
      <source>Your label</source>
      <translation>你的标记</translation>
    </message>
    <message>
      <source>Your label makes this “{verdict}”, though the filter gives it {percent} spam.</source>
      <translation>你的标记将它定为“{verdict}”，但过滤器给出的垃圾邮件概率是 {percent}。</translation>
    </message>
    <message>
      <source>Your label was kept</source>
      <translation>保留了你的标记</translation>
    </message>
    <message>
      <source>Your labels have changed since this comparison.</source>
      <translation>比较之后，你的标记已有变化。</translation>
    </message>
    <message>
      <source>Your last label decides this sender's new mail.</source>
      <translation>此发件人的新邮件按你最近一次的标记处理。</translation>
    </message>
    <message>
      <source>Your last label, “{label}”, may apply to the rest of that mailing list.</source>
      <translation>刚才的标记“{label}”可能也适用于该邮件列表的其余邮件。</translation>
    </message>
    <message>
      <source>Your last label, “{label}”, may apply to the rest of the mail from {sender}.</source>
      <translation>刚才的标记“{label}”可能也适用于来自 {sender} 的其余邮件。</translation>
    </message>
    <message>
      <source>Your last {count} labels added little: stop, or import more of your mail.</source>
      <translation>最近 {count} 次标记收效不大：可以结束，或导入更多邮件。</translation>
    </message>
    <message>
      <source>Your mail client will open a message to {address}. Send it to finish.</source>
      <translation>邮件客户端将打开一封写给 {address} 的邮件，发送后即完成退订。</translation>
    </message>
    <message>
      <source>Your other mail from the list {name}: {counts}.</source>
      <translation>来自邮件列表 {name} 的其他邮件：{counts}。</translation>
    </message>
    <message>
      <source>Your other mail from {name}: {counts}.</source>
      <translation>来自 {name} 的其他邮件：{counts}。</translation>
    </message>
    <message>
      <source>Your other mail that links to {name}: {counts}.</source>
      <translation>链接到 {name} 的其他邮件：{counts}。</translation>
    </message>
    <message>
      <source>Your profile was found. Close Thunderbird first.</source>
      <translation>已找到你的配置文件。请先关闭 Thunderbird。</translation>
    </message>
    <message>
      <source>Your rule decided: always allow {sender}.</source>
      <translation>由你的规则决定：始终允许 {sender}。</translation>
    </message>
    <message>
      <source>Your rule decided: always block {sender}.</source>
      <translation>由你的规则决定：始终屏蔽 {sender}。</translation>
    </message>
    <message>
      <source>Your spam and non-spam look alike. Look for mistakes in Suspect labels.</source>
      <translation>你的正常邮件和垃圾邮件很相似。请在“可疑标记”中查找标错的邮件。</translation>
    </message>
    <message>
      <source>Your spam threshold is very high. Lower it.</source>
      <translation>你设的垃圾邮件阈值太高，请调低。</translation>
    </message>
    <message>
      <source>Zoom &amp;in</source>
      <translation>放大(&amp;I)</translation>
    </message>
    <message>
      <source>Zoom &amp;out</source>
      <translation>缩小(&amp;O)</translation>
    </message>
    <message>
      <source>a link names one site and goes to another</source>
      <translation>链接显示的网址与实际网址不符</translation>
    </message>
    <message>
      <source>ada@example.org or example.org</source>
      <translation>ada@example.org 或 example.org</translation>
    </message>
    <message>
      <source>adds {amount} to the total</source>
      <translation>对合计的贡献为 {amount}</translation>
    </message>
    <message>
      <source>an internal error occurred while it was being read</source>
      <translation>读取时发生内部错误</translation>
    </message>
    <message>
      <source>archives are nested more than {limit} deep</source>
      <translation>压缩包嵌套超过 {limit} 层</translation>
    </message>
    <message>
      <source>assigning a category</source>
      <translation>设置分类</translation>
    </message>
    <message>
      <source>attachment of type {word}</source>
      <translation>附件类型：{word}</translation>
    </message>
    <message>
      <source>bounces go to: {word}</source>
      <translation>退信地址：{word}</translation>
    </message>
    <message>
      <source>changing sender rules</source>
      <translation>更改发件人规则</translation>
    </message>
    <message>
      <source>character set: {word}</source>
      <translation>字符集：{word}</translation>
    </message>
    <message>
      <source>characters of text: {count:,}</source>
      <translation>正文字符数：{count:,}</translation>
    </message>
    <message>
      <source>clearing labels</source>
      <translation>清除标记</translation>
    </message>
    <message>
      <source>confirming verdicts</source>
      <translation>确认判定</translation>
    </message>
    <message>
      <source>contains hidden text</source>
      <translation>含有隐藏文字</translation>
    </message>
    <message>
      <source>contains no hidden text</source>
      <translation>没有隐藏文字</translation>
    </message>
    <message>
      <source>content type: {word}</source>
      <translation>内容类型：{word}</translation>
    </message>
    <message>
      <source>d MMM</source>
      <translation>M/d</translation>
    </message>
    <message>
      <source>d MMM yyyy</source>
      <translation>yyyy/M/d</translation>
    </message>
    <message>
      <source>dated before {value}</source>
      <translation>日期早于 {value}</translation>
    </message>
    <message>
      <source>dated {value} or later</source>
      <translation>日期在 {value} 及之后</translation>
    </message>
    <message>
      <source>ddd d MMM yyyy, HH:mm</source>
      <translation>yyyy年M月d日 ddd HH:mm</translation>
    </message>
    <message>
      <source>delivered for: {word}</source>
      <translation>投递地址：{word}</translation>
    </message>
    <message>
      <source>delivered to {word}</source>
      <translation>投递到 {word}</translation>
    </message>
    <message>
      <source>delivery route: {word}</source>
      <translation>投递路径：{word}</translation>
    </message>
    <message>
      <source>failed sender verification</source>
      <translation>未通过发件人验证</translation>
    </message>
    <message>
      <source>from the mailing list “{value}”</source>
      <translation>来自邮件列表“{value}”</translation>
    </message>
    <message>
      <source>from “{value}”</source>
      <translation>发件人含“{value}”</translation>
    </message>
    <message>
      <source>in an attached page: {word}</source>
      <translation>附件网页中：{word}</translation>
    </message>
    <message>
      <source>in this writing system</source>
      <translation>用这种文字写的</translation>
    </message>
    <message>
      <source>it cannot be read ({cause})</source>
      <translation>无法读取（{cause}）</translation>
    </message>
    <message>
      <source>it contains no mail in a format that nbmail reads</source>
      <translation>其中没有 nbmail 能识别格式的邮件</translation>
    </message>
    <message>
      <source>it is compressed in an unusual way; unpack the archive first</source>
      <translation>压缩方式不常见，请先解压</translation>
    </message>
    <message>
      <source>it is empty</source>
      <translation>内容为空</translation>
    </message>
    <message>
      <source>it is protected by a password; unpack the archive first</source>
      <translation>有密码保护，请先解压</translation>
    </message>
    <message>
      <source>labelled mail</source>
      <translation>已标记的邮件</translation>
    </message>
    <message>
      <source>labelling a folder, list or sender</source>
      <translation>标记文件夹、列表或发件人</translation>
    </message>
    <message>
      <source>labelling as not spam</source>
      <translation>标记为正常邮件</translation>
    </message>
    <message>
      <source>labelling as spam</source>
      <translation>标记为垃圾邮件</translation>
    </message>
    <message>
      <source>labels from an import</source>
      <translation>导入时的标记</translation>
    </message>
    <message>
      <source>labels from moves in another client</source>
      <translation>在其他客户端移动所得的标记</translation>
    </message>
    <message>
      <source>laid out as a newsletter</source>
      <translation>排版像订阅邮件</translation>
    </message>
    <message>
      <source>laid out like a newsletter or a receipt</source>
      <translation>排版像订阅邮件或收据的</translation>
    </message>
    <message>
      <source>leaving out: {value}</source>
      <translation>排除{value}</translation>
    </message>
    <message>
      <source>link to: {word}</source>
      <translation>链接指向：{word}</translation>
    </message>
    <message>
      <source>links go to the sites that they name</source>
      <translation>链接指向的正是它写明的网站</translation>
    </message>
    <message>
      <source>links only to domains other than the sender's</source>
      <translation>链接都不指向发件人的域名</translation>
    </message>
    <message>
      <source>links to the sender's own domain</source>
      <translation>有链接指向发件人自己的域名</translation>
    </message>
    <message>
      <source>mail program: {word}</source>
      <translation>邮件客户端：{word}</translation>
    </message>
    <message>
      <source>mailing list: {word}</source>
      <translation>邮件列表：{word}</translation>
    </message>
    <message>
      <source>message format: {word}</source>
      <translation>邮件格式：{word}</translation>
    </message>
    <message>
      <source>nbmail demo</source>
      <translation>nbmail 演示</translation>
    </message>
    <message>
      <source>nbmail failed on this message, and has left it alone: {cause}</source>
      <translation>nbmail 处理这封邮件时出错，邮件保持原样：{cause}</translation>
    </message>
    <message>
      <source>nbmail has been disconnected from Thunderbird.</source>
      <translation>nbmail 已与 Thunderbird 断开连接。</translation>
    </message>
    <message>
      <source>nbmail has not moved any mail.</source>
      <translation>nbmail 还没有移动过邮件。</translation>
    </message>
    <message>
      <source>nbmail is no longer signed in to {name}. Sign in again in your browser.</source>
      <translation>{name} 的登录已失效。请在浏览器中重新登录。</translation>
    </message>
    <message>
      <source>nbmail is still filtering your mail. Quit from this icon's menu.</source>
      <translation>nbmail 仍在后台过滤邮件。可从此图标的菜单退出。</translation>
    </message>
    <message>
      <source>nbmail libraries (*.db)</source>
      <translation>nbmail 邮件库 (*.db)</translation>
    </message>
    <message>
      <source>nbmail needs SQLite {required} or later, and this Python has {installed}. Install nbmail with a newer Python.</source>
      <translation>nbmail 需要 SQLite {required} 或更高版本，而当前 Python 所带的是 {installed}。请用较新的 Python 安装 nbmail。</translation>
    </message>
    <message>
      <source>nbmail needs the password for {user} at {host}.</source>
      <translation>nbmail 需要 {user} 在 {host} 的密码。</translation>
    </message>
    <message>
      <source>nbmail never changes your files. To move spam, it needs one of these.</source>
      <translation>nbmail 从不改动你的文件。要移走垃圾邮件，请任选一种方式。</translation>
    </message>
    <message>
      <source>new mail</source>
      <translation>新邮件</translation>
    </message>
    <message>
      <source>no message is attached to it</source>
      <translation>这封邮件没有附带其他邮件</translation>
    </message>
    <message>
      <source>non-spam mail</source>
      <translation>正常邮件</translation>
    </message>
    <message>
      <source>not dated before {value}</source>
      <translation>日期不早于 {value}</translation>
    </message>
    <message>
      <source>not dated {value} or later</source>
      <translation>日期不在 {value} 及之后</translation>
    </message>
    <message>
      <source>not from the mailing list “{value}”</source>
      <translation>不是来自邮件列表“{value}”</translation>
    </message>
    <message>
      <source>not from “{value}”</source>
      <translation>发件人不含“{value}”</translation>
    </message>
    <message>
      <source>not sent by a server of the sender's domain</source>
      <translation>不是由发件人域名下的服务器发出</translation>
    </message>
    <message>
      <source>not to “{value}”</source>
      <translation>收件人不含“{value}”</translation>
    </message>
    <message>
      <source>number of links: {count:,}</source>
      <translation>链接数：{count:,}</translation>
    </message>
    <message>
      <source>number of recipients: {count:,}</source>
      <translation>收件人数：{count:,}</translation>
    </message>
    <message>
      <source>of {count:,} labelled not spam</source>
      <translation>共 {count:,} 封标记为正常</translation>
    </message>
    <message>
      <source>of {count:,} labelled spam</source>
      <translation>共 {count:,} 封标记为垃圾邮件</translation>
    </message>
    <message>
      <source>of {count:,} messages ({fraction})</source>
      <translation>共 {count:,} 封邮件，占 {fraction}</translation>
    </message>
    <message>
      <source>or drop them here</source>
      <translation>也可以拖放到这里</translation>
    </message>
    <message>
      <source>order of headers: {word}</source>
      <translation>邮件头的顺序：{word}</translation>
    </message>
    <message>
      <source>priority: {word}</source>
      <translation>优先级：{word}</translation>
    </message>
    <message>
      <source>punctuation: {word}</source>
      <translation>标点：{word}</translation>
    </message>
    <message>
      <source>recording an unsubscribe request</source>
      <translation>记录退订</translation>
    </message>
    <message>
      <source>replies go to another address</source>
      <translation>回复会发往另一个地址</translation>
    </message>
    <message>
      <source>replies go to the sender's address</source>
      <translation>回复会发往发件人地址</translation>
    </message>
    <message>
      <source>replies go to: {word}</source>
      <translation>回复地址：{word}</translation>
    </message>
    <message>
      <source>resetting the training</source>
      <translation>重置训练</translation>
    </message>
    <message>
      <source>seconds, and as mail arrives</source>
      <translation>秒；新邮件到达时也会立即检查</translation>
    </message>
    <message>
      <source>sender verification (DKIM): {word}</source>
      <translation>发件人验证（DKIM）：{word}</translation>
    </message>
    <message>
      <source>sender verification (DMARC): {word}</source>
      <translation>发件人验证（DMARC）：{word}</translation>
    </message>
    <message>
      <source>sender verification (SPF): {word}</source>
      <translation>发件人验证（SPF）：{word}</translation>
    </message>
    <message>
      <source>sender's address contains “{word}”</source>
      <translation>发件人地址含“{word}”</translation>
    </message>
    <message>
      <source>sender's address: {word}</source>
      <translation>发件人地址：{word}</translation>
    </message>
    <message>
      <source>sender's domain: {word}</source>
      <translation>发件人域名：{word}</translation>
    </message>
    <message>
      <source>sender's time zone: {word}</source>
      <translation>发件人的时区：{word}</translation>
    </message>
    <message>
      <source>sender: {word}</source>
      <translation>发件人：{word}</translation>
    </message>
    <message>
      <source>sent by a server of the sender's own domain</source>
      <translation>由发件人域名下的服务器发出</translation>
    </message>
    <message>
      <source>sent to this account</source>
      <translation>发到这个账户的</translation>
    </message>
    <message>
      <source>sent to: {word}</source>
      <translation>收件人：{word}</translation>
    </message>
    <message>
      <source>signed by a domain other than the sender's</source>
      <translation>签名的域名不是发件人的</translation>
    </message>
    <message>
      <source>signed by the sender's own domain</source>
      <translation>由发件人自己的域名签名</translation>
    </message>
    <message>
      <source>signed by: {word}</source>
      <translation>签名者：{word}</translation>
    </message>
    <message>
      <source>spam</source>
      <translation>垃圾邮件</translation>
    </message>
    <message>
      <source>subject contains “{word}”</source>
      <translation>主题含“{word}”</translation>
    </message>
    <message>
      <source>subject shaped like “{word}”</source>
      <translation>主题的形式像“{word}”</translation>
    </message>
    <message>
      <source>subject: {word}</source>
      <translation>主题：{word}</translation>
    </message>
    <message>
      <source>the DNS records of {domain}</source>
      <translation>{domain} 的 DNS 记录</translation>
    </message>
    <message>
      <source>the archive expands to more than {limit} times its size</source>
      <translation>压缩包解压后超过原大小的 {limit} 倍</translation>
    </message>
    <message>
      <source>the file is damaged or cut short</source>
      <translation>文件已损坏或不完整</translation>
    </message>
    <message>
      <source>the form of the message identifier</source>
      <translation>邮件标识的格式</translation>
    </message>
    <message>
      <source>the message has more than {limit} MB of headers</source>
      <translation>邮件头超过 {limit} MB</translation>
    </message>
    <message>
      <source>the message has more than {limit} parts</source>
      <translation>邮件包含的部分超过 {limit} 个</translation>
    </message>
    <message>
      <source>the message is empty</source>
      <translation>邮件为空</translation>
    </message>
    <message>
      <source>the message is larger than {limit} MB</source>
      <translation>邮件大于 {limit} MB</translation>
    </message>
    <message>
      <source>the message nests its parts more than {limit} deep</source>
      <translation>邮件的各部分嵌套超过 {limit} 层</translation>
    </message>
    <message>
      <source>the sender's name does not match the address</source>
      <translation>发件人名称与地址不符</translation>
    </message>
    <message>
      <source>the sender's name matches the address</source>
      <translation>发件人名称与地址相符</translation>
    </message>
    <message>
      <source>the sender's name poses as another address</source>
      <translation>发件人名称冒充另一个地址</translation>
    </message>
    <message>
      <source>the server did not return the message</source>
      <translation>服务器没有返回这封邮件</translation>
    </message>
    <message>
      <source>the settings that {domain} publishes</source>
      <translation>{domain} 发布的设置</translation>
    </message>
    <message>
      <source>the storage format of {client} is not supported; export the mail as mbox or .eml files</source>
      <translation>不支持 {client} 的存储格式；请将邮件导出为 mbox 或 .eml 文件</translation>
    </message>
    <message>
      <source>the way the date is written</source>
      <translation>日期的写法</translation>
    </message>
    <message>
      <source>the way the recipients are written</source>
      <translation>收件人的写法</translation>
    </message>
    <message>
      <source>the way the sender is written</source>
      <translation>发件人的写法</translation>
    </message>
    <message>
      <source>there is no permission to read it</source>
      <translation>没有读取权限</translation>
    </message>
    <message>
      <source>there is no such file or folder</source>
      <translation>没有该文件或文件夹</translation>
    </message>
    <message>
      <source>this is binary data, not a message</source>
      <translation>这是二进制数据，不是邮件</translation>
    </message>
    <message>
      <source>to “{value}”</source>
      <translation>收件人含“{value}”</translation>
    </message>
    <message>
      <source>unlabelled mail</source>
      <translation>未标记的邮件</translation>
    </message>
    <message>
      <source>unsubscribing goes to: {word}</source>
      <translation>退订地址：{word}</translation>
    </message>
    <message>
      <source>unsure mail</source>
      <translation>不确定的邮件</translation>
    </message>
    <message>
      <source>vCards</source>
      <translation>vCard 名片</translation>
    </message>
    <message>
      <source>with a link to “{value}”</source>
      <translation>有指向“{value}”的链接</translation>
    </message>
    <message>
      <source>with an attachment</source>
      <translation>有附件</translation>
    </message>
    <message>
      <source>with no attachment</source>
      <translation>没有附件</translation>
    </message>
    <message>
      <source>with no link to “{value}”</source>
      <translation>没有指向“{value}”的链接</translation>
    </message>
    <message>
      <source>with “{value}”</source>
      <translation>包含“{value}”</translation>
    </message>
    <message>
      <source>with “{value}” in the subject</source>
      <translation>主题含“{value}”</translation>
    </message>
    <message>
      <source>without “{value}”</source>
      <translation>不含“{value}”</translation>
    </message>
    <message>
      <source>without “{value}” in the subject</source>
      <translation>主题不含“{value}”</translation>
    </message>
    <message>
      <source>words in capitals: {percent}%</source>
      <translation>全大写的词：{percent}%</translation>
    </message>
    <message>
      <source>words shaped like “{word}”</source>
      <translation>形如“{word}”的词</translation>
    </message>
    <message>
      <source>written in the script {word}</source>
      <translation>使用的文字：{word}</translation>
    </message>
    <message>
      <source>written on a computer of {word}</source>
      <translation>撰写于 {word} 的计算机</translation>
    </message>
    <message>
      <source>written outside the sender's domain</source>
      <translation>不是在发件人的域名内撰写的</translation>
    </message>
    <message>
      <source>written within the sender's own domain</source>
      <translation>在发件人自己的域名内撰写</translation>
    </message>
    <message>
      <source>your choice</source>
      <translation>你的选择</translation>
    </message>
    <message>
      <source>{action} (A)</source>
      <translation>{action} (A)</translation>
    </message>
    <message>
      <source>{action} ({count:,})</source>
      <translation>{action}（{count:,} 封）</translation>
    </message>
    <message>
      <source>{activity}: {done:,} of {total:,}</source>
      <translation>{activity}：{done:,} / {total:,}</translation>
    </message>
    <message>
      <source>{address} is not one of your contacts.</source>
      <translation>{address} 不在你的联系人中。</translation>
    </message>
    <message>
      <source>{address} is your own address, which spam often forges.</source>
      <translation>{address} 是你自己的地址，垃圾邮件经常冒用它。</translation>
    </message>
    <message>
      <source>{cause} Also left out as unreadable: {count:,}.</source>
      <translation>{cause}另有 {count:,} 项无法读取，也已略过。</translation>
    </message>
    <message>
      <source>{cause} The mail imported so far was kept; importing again will add the rest.</source>
      <translation>{cause}已导入的邮件已保留，再次导入即可补全其余部分。</translation>
    </message>
    <message>
      <source>{count:,} folders</source>
      <translation>{count:,} 个文件夹</translation>
    </message>
    <message>
      <source>{count:,} labelled</source>
      <translation>已标记 {count:,}</translation>
    </message>
    <message>
      <source>{count:,} labelled, all as spam</source>
      <translation>已标记 {count:,} 封，均为垃圾邮件</translation>
    </message>
    <message>
      <source>{count:,} labelled, none as spam</source>
      <translation>已标记 {count:,} 封，均为正常邮件</translation>
    </message>
    <message>
      <source>{count:,} messages</source>
      <translation>{count:,} 封邮件</translation>
    </message>
    <message>
      <source>{count:,} messages are no longer spam.</source>
      <translation>有 {count:,} 封邮件不再是垃圾邮件。</translation>
    </message>
    <message>
      <source>{count:,} messages in your Inbox look like spam.</source>
      <translation>收件箱中有 {count:,} 封邮件像是垃圾邮件。</translation>
    </message>
    <message>
      <source>{count:,} messages in your Junk may not be spam.</source>
      <translation>垃圾邮件文件夹中有 {count:,} 封可能是正常邮件。</translation>
    </message>
    <message>
      <source>{count:,} messages in “{folder}” are labelled “{label}”. It is quicker to label the whole folder.</source>
      <translation>“{folder}”中已有 {count:,} 封邮件标为“{label}”。直接标记整个文件夹会更快。</translation>
    </message>
    <message>
      <source>{count:,} messages selected</source>
      <translation>已选择 {count:,} 封邮件</translation>
    </message>
    <message>
      <source>{count:,} more messages are now spam.</source>
      <translation>又有 {count:,} 封邮件被判为垃圾邮件。</translation>
    </message>
    <message>
      <source>{count:,} of your {total:,} labelled messages were each scored by a filter trained without it.</source>
      <translation>已标记的 {total:,} 封邮件中，有 {count:,} 封经交叉验证评分。</translation>
    </message>
    <message>
      <source>{count:,} of {required:,}</source>
      <translation>{count:,} / {required:,}</translation>
    </message>
    <message>
      <source>{count:,} of {total:,} labelled</source>
      <translation>{total:,} 封已标记邮件中有 {count:,} 封</translation>
    </message>
    <message>
      <source>{count:,} selected, with {messages}</source>
      <translation>已选 {count:,} 个，共 {messages}</translation>
    </message>
    <message>
      <source>{count:,} senders</source>
      <translation>{count:,} 个发件人</translation>
    </message>
    <message>
      <source>{error} {hint}</source>
      <translation>{error} {hint}</translation>
    </message>
    <message>
      <source>{field}: “{text}” is not a number.</source>
      <translation>{field}：“{text}”不是数字。</translation>
    </message>
    <message>
      <source>{first} {second}</source>
      <translation>{first}{second}</translation>
    </message>
    <message>
      <source>{ham:,} non-spam, {spam:,} spam</source>
      <translation>{ham:,} 封正常，{spam:,} 封垃圾邮件</translation>
    </message>
    <message>
      <source>{ham} more non-spam</source>
      <translation>{ham} 封正常邮件</translation>
    </message>
    <message>
      <source>{ham} more non-spam and {spam} more spam</source>
      <translation>{ham} 封正常邮件和 {spam} 封垃圾邮件</translation>
    </message>
    <message>
      <source>{host} answered: {response}</source>
      <translation>{host} 回复：{response}</translation>
    </message>
    <message>
      <source>{host} did not answer in time on port {port}. Check the port, its kind of TLS, and your network.</source>
      <translation>{host} 的 {port} 端口响应超时。请检查端口、TLS 方式和网络。</translation>
    </message>
    <message>
      <source>{host} does not allow moving mail out of that folder.</source>
      <translation>{host} 不允许从该文件夹移出邮件。</translation>
    </message>
    <message>
      <source>{host} does not offer OAuth2. Use a password.</source>
      <translation>{host} 不支持 OAuth2，请使用密码。</translation>
    </message>
    <message>
      <source>{host} does not respond on port {port}.</source>
      <translation>{host} 的 {port} 端口没有响应。</translation>
    </message>
    <message>
      <source>{host} gave an answer that cannot be read: {cause}</source>
      <translation>无法解析 {host} 的响应：{cause}</translation>
    </message>
    <message>
      <source>{host} has no permanent message identifiers (UIDs).</source>
      <translation>{host} 不支持永久的邮件标识（UID）。</translation>
    </message>
    <message>
      <source>{host} is not accepting sign-ins at the moment: {response}</source>
      <translation>{host} 暂时不接受登录：{response}</translation>
    </message>
    <message>
      <source>{host} is temporarily unavailable: {response}</source>
      <translation>{host} 暂时不可用：{response}</translation>
    </message>
    <message>
      <source>{host} listed only a part of a folder. Sync again.</source>
      <translation>{host} 只列出了文件夹的一部分。请重新同步。</translation>
    </message>
    <message>
      <source>{host} offers no STARTTLS on port {port}, and nbmail never signs in without TLS.</source>
      <translation>{host} 的 {port} 端口不支持 STARTTLS，而 nbmail 绝不在没有 TLS 时登录。</translation>
    </message>
    <message>
      <source>{host} refused the sign-in: {response}</source>
      <translation>{host} 拒绝了登录：{response}</translation>
    </message>
    <message>
      <source>{host} refused the token for {user}: {response}</source>
      <translation>{host} 拒绝了 {user} 的令牌：{response}</translation>
    </message>
    <message>
      <source>{host} refused the user name or password: {response}</source>
      <translation>{host} 拒绝了用户名或密码：{response}</translation>
    </message>
    <message>
      <source>{imported:,} imported, {duplicates:,} duplicate, {unreadable:,} unreadable.</source>
      <translation>已导入 {imported:,} 封，重复 {duplicates:,} 封，无法读取 {unreadable:,} 封。</translation>
    </message>
    <message>
      <source>{label}, classified as {verdict}</source>
      <translation>{label}，过滤器判为{verdict}</translation>
    </message>
    <message>
      <source>{label}, classified as {verdict}: {count:,}</source>
      <translation>{label}，过滤器判为{verdict}：{count:,}</translation>
    </message>
    <message>
      <source>{location}: {reason}</source>
      <translation>{location}：{reason}</translation>
    </message>
    <message>
      <source>{messages} ({ham:,} labelled not spam, {spam:,} labelled spam)</source>
      <translation>{messages}（{ham:,} 封标为正常，{spam:,} 封标为垃圾）</translation>
    </message>
    <message>
      <source>{messages} from {start} to {end}, as the filter classifies them today. Click any count.</source>
      <translation>{start} 至 {end} 共 {messages}，按过滤器目前的判定统计。点击数字可查看邮件。</translation>
    </message>
    <message>
      <source>{messages} from “{view}”.</source>
      <translation>“{view}”中的 {messages}。</translation>
    </message>
    <message>
      <source>{messages} in this category will stay labelled as not spam. This cannot be undone.</source>
      <translation>此分类中的 {messages}仍会标记为正常邮件。此操作无法撤销。</translation>
    </message>
    <message>
      <source>{messages} will be removed from the library. Mail that also came from elsewhere stays.</source>
      <translation>{messages}将从邮件库中移除。同时来自其他来源的邮件会保留。</translation>
    </message>
    <message>
      <source>{model} (in use)</source>
      <translation>{model}（使用中）</translation>
    </message>
    <message>
      <source>{move} (waiting)</source>
      <translation>{move}，等待中</translation>
    </message>
    <message>
      <source>{name} changed while it was being read. Close the program that uses it, and import again.</source>
      <translation>{name} 在读取过程中被修改。请关闭正在使用它的程序，再重新导入。</translation>
    </message>
    <message>
      <source>{name} has not been filtered since {time}. {cause}</source>
      <translation>{name} 的邮件自 {time} 起没有被过滤。{cause}</translation>
    </message>
    <message>
      <source>{name} is not being filtered.</source>
      <translation>{name} 的邮件目前没有被过滤。</translation>
    </message>
    <message>
      <source>{name} is not being filtered. {cause}</source>
      <translation>{name} 的邮件目前没有被过滤。{cause}</translation>
    </message>
    <message>
      <source>{name} is not one of your known senders.</source>
      <translation>{name} 不是你已知的发件人。</translation>
    </message>
    <message>
      <source>{name}: {percent}</source>
      <translation>{name}：{percent}</translation>
    </message>
    <message>
      <source>{name}: {status}</source>
      <translation>{name}：{status}</translation>
    </message>
    <message>
      <source>{outcome}, week of {date}</source>
      <translation>{outcome}（{date} 起的一周）</translation>
    </message>
    <message>
      <source>{path} already exists, and was left as it is.</source>
      <translation>{path} 已存在，未作改动。</translation>
    </message>
    <message>
      <source>{path} and {count:,} more</source>
      <translation>{path} 及另外 {count:,} 项</translation>
    </message>
    <message>
      <source>{path} belongs to mail that was imported, which nbmail never changes.</source>
      <translation>{path} 属于已导入的邮件来源，nbmail 不会修改它。</translation>
    </message>
    <message>
      <source>{path} contains no vCard with an email address.</source>
      <translation>{path} 中没有带邮箱地址的 vCard 名片。</translation>
    </message>
    <message>
      <source>{path} is a folder, not an nbmail library.</source>
      <translation>{path} 是文件夹，不是 nbmail 邮件库。</translation>
    </message>
    <message>
      <source>{path} is another program's database, not an nbmail library.</source>
      <translation>{path} 是其他程序的数据库，不是 nbmail 邮件库。</translation>
    </message>
    <message>
      <source>{path} is being rebuilt after an upgrade. If this lasts, run 'nbmail check --repair'.</source>
      <translation>升级后正在重建 {path}。如果一直如此，请运行“nbmail check --repair”。</translation>
    </message>
    <message>
      <source>{path} is damaged, and was not restored.</source>
      <translation>{path} 已损坏，未执行恢复。</translation>
    </message>
    <message>
      <source>{path} is damaged. Run 'nbmail check --repair', or 'nbmail restore' a backup.</source>
      <translation>{path} 已损坏。请运行“nbmail check --repair”，或用“nbmail restore”恢复备份。</translation>
    </message>
    <message>
      <source>{path} is empty, and is not a backup.</source>
      <translation>{path} 是空文件，不是备份。</translation>
    </message>
    <message>
      <source>{path} is larger than {limit} MB.</source>
      <translation>{path} 超过了 {limit} MB。</translation>
    </message>
    <message>
      <source>{path} is not an imported mailbox or folder. Import it first.</source>
      <translation>{path} 不是已导入的邮箱或文件夹。请先导入。</translation>
    </message>
    <message>
      <source>{path} is not an nbmail library, or is damaged beyond repair.</source>
      <translation>{path} 不是 nbmail 邮件库，或已损坏到无法修复。</translation>
    </message>
    <message>
      <source>{path} is not an ordinary file.</source>
      <translation>{path} 不是普通文件。</translation>
    </message>
    <message>
      <source>{path} is not ready. Open it once with 'nbmail check'.</source>
      <translation>{path} 尚未就绪。请先用“nbmail check”打开一次。</translation>
    </message>
    <message>
      <source>{path} is the library itself, not a mailbox.</source>
      <translation>{path} 是邮件库本身，不是邮箱文件。</translation>
    </message>
    <message>
      <source>{path} is the library itself. Choose another name.</source>
      <translation>{path} 是邮件库本身。请换一个名称。</translation>
    </message>
    <message>
      <source>{path} was written by a newer nbmail. Upgrade nbmail to open it.</source>
      <translation>{path} 由更新版本的 nbmail 创建。请升级 nbmail 后再打开。</translation>
    </message>
    <message>
      <source>{percent:.1f}% likely to be spam</source>
      <translation>垃圾邮件概率 {percent:.1f}%</translation>
    </message>
    <message>
      <source>{probability} spam: {subject}</source>
      <translation>垃圾邮件概率 {probability}：{subject}</translation>
    </message>
    <message>
      <source>{source}, message {number:,}</source>
      <translation>{source}，第 {number:,} 封</translation>
    </message>
    <message>
      <source>{spam} more spam</source>
      <translation>{spam} 封垃圾邮件</translation>
    </message>
    <message>
      <source>{user} is not signed in. Sign in under Accounts, or with 'nbmail account set --oauth'.</source>
      <translation>{user} 尚未登录。请在“账户”中登录，或运行 'nbmail account set --oauth'。</translation>
    </message>
    <message>
      <source>{value}</source>
      <translation>{value}</translation>
    </message>
    <message>
      <source>{weight}, toward not spam</source>
      <translation>{weight}，倾向正常邮件</translation>
    </message>
    <message>
      <source>{weight}, toward spam</source>
      <translation>{weight}，倾向垃圾邮件</translation>
    </message>
    <message>
      <source>{words}, {word}</source>
      <translation>{words}、{word}</translation>
    </message>
    <message>
      <source>{word}</source>
      <translation>{word}</translation>
    </message>
    <message>
      <source>“{folder}” looks like spam, so it was left unlabelled.</source>
      <translation>“{folder}”中的邮件像是垃圾邮件，因此未作标记。</translation>
    </message>
    <message>
      <source>“{host}” is not a server's name, such as imap.example.org.</source>
      <translation>“{host}”不是服务器名称。名称应形如 imap.example.org。</translation>
    </message>
    <message>
      <source>“{name}” came from a backup, and is paused. Resume it in Accounts, or with 'nbmail account resume'.</source>
      <translation>“{name}”来自备份，已暂停。请在“账户”中让它继续，或运行 'nbmail account resume'。</translation>
    </message>
    <message>
      <source>“{name}” has no folder “{folder}”.</source>
      <translation>“{name}”中没有文件夹“{folder}”。</translation>
    </message>
    <message>
      <source>“{name}” is built in, and cannot be changed.</source>
      <translation>“{name}”是内置标记，不能更改。</translation>
    </message>
    <message>
      <source>“{name}” is no longer checked for new mail. Its mail stays in the library.</source>
      <translation>已停止自动导入“{name}”的新邮件。已有邮件仍保留在邮件库中。</translation>
    </message>
    <message>
      <source>“{name}” was changed during the sync. Sync again.</source>
      <translation>“{name}”在同步期间被更改。请重新同步。</translation>
    </message>
    <message>
      <source>“{subject}” was imported without an attached item that cannot be read from this file; in Outlook, save the message as a .msg file and import that</source>
      <translation>“{subject}”已导入，但其中附加的项目无法从此文件读取；请在 Outlook 中将该邮件另存为 .msg 文件后再导入</translation>
    </message>
    <message>
      <source>“{text}” is neither an address nor a domain.</source>
      <translation>“{text}”既不是邮箱地址，也不是域名。</translation>
    </message>
    <message>
      <source>“{text}” is not a date such as 2026-03-31.</source>
      <translation>“{text}”不是日期，请写成 2026-03-31 这样。</translation>
    </message>
    <message>
      <source>“{text}” is not an email address.</source>
      <translation>“{text}”不是邮箱地址。</translation>
    </message>
    <message>
      <source>“{word}”</source>
      <translation>“{word}”</translation>
    </message>
    <message>
      <source>…and {count:,} more.</source>
      <translation>……另有 {count:,} 项。</translation>
    </message>
    <message>
      <source>▲ Labelled spam</source>
      <translation>▲ 标为垃圾</translation>
    </message>
    <message>
      <source>▼ Labelled not spam</source>
      <translation>▼ 标为正常</translation>
    </message>
    <message>
      <source>● Labelled not spam</source>
      <translation>● 标为正常</translation>
    </message>
  </context>
</TS>
