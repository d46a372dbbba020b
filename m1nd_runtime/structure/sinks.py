"""The calls that `taint_trace` looks for, by language, and the names that it takes for validators.

A call is spelt with dots and with its imports resolved. `a.b` matches a call whose name ends so, `.b` a
method of any object, `=b` only the bare name, and `*` any rest of the last name. Case is ignored, and a
constructor is spelt as its class.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache

Table = Mapping[str, str]
"""The calls of each kind of sink."""

_JVM = {
    "command": "Runtime.exec getRuntime.exec ProcessBuilder",
    "code": "ScriptEngine.eval engine.eval Class.forName .parseExpression InitialContext.lookup",
    "sql": ".executeQuery .executeUpdate .createQuery .createNativeQuery .prepareStatement .addBatch"
    " statement.execute stmt.execute jdbcTemplate.*",
    "path": "=File io.File FileInputStream FileOutputStream FileReader FileWriter Paths.get Path.of"
    " Files.read* Files.write* Files.delete* Source.fromFile",
    "deserialization": ".readObject XMLDecoder Yaml.load .fromXML",
    "request": ".openConnection .openStream HttpRequest.newBuilder restTemplate.*",
    "markup": "getWriter.print* getWriter.write .sendRedirect",
}
_C = {
    "command": "=system std.system =popen =execl* =execv* =CreateProcess* =ShellExecute*",
    "code": "=dlopen =LoadLibrary*",
    "sql": "=sqlite3_exec =mysql_query =mysql_real_query =PQexec",
    "path": "=fopen =open =unlink =remove =ifstream =ofstream std.ifstream std.ofstream",
    "memory": "=strcpy =strcat =sprintf =vsprintf =gets =memcpy =scanf std.memcpy std.strcpy",
}
_JAVASCRIPT = {
    "command": "child_process.exec* child_process.spawn* child_process.fork execa execa.* shelljs.exec"
    " Bun.spawn* Deno.Command",
    "code": "=eval =Function vm.run* vm.Script",
    "sql": "db.query pool.query client.query connection.query conn.query sequelize.query db.exec db.execute"
    " connection.execute knex.raw sql.raw .whereRaw .$queryRawUnsafe .$executeRawUnsafe",
    "path": "fs.readFile* fs.writeFile* fs.appendFile* fs.createReadStream fs.createWriteStream"
    " fs.unlink* fs.rm*"
    " fs.open* promises.readFile promises.writeFile promises.unlink promises.rm promises.open .sendFile"
    " Bun.file",
    "deserialization": "serialize.unserialize v8.deserialize",
    "request": "=fetch node-fetch axios axios.* http.get http.request https.get https.request",
    "markup": "document.write* .insertAdjacentHTML .bypassSecurityTrust* res.send res.redirect",
}
_DANGEROUS: Mapping[str, Table] = {
    "python": {
        "command": "os.system os.popen os.exec* os.spawn* subprocess.run subprocess.call subprocess.check_*"
        " subprocess.Popen subprocess.get* asyncio.create_subprocess_* pty.spawn",
        "code": "=eval =exec =__import__ importlib.import_module runpy.run_* render_template_string"
        " jinja2.Template",
        "sql": ".execute .executemany .executescript objects.raw RawSQL sqlalchemy.text pandas.read_sql*",
        "path": "=open io.open os.open os.remove os.unlink os.rename shutil.rmtree shutil.copy* shutil.move"
        " .read_text .read_bytes .write_text .write_bytes .extractall send_file",
        "deserialization": "pickle.load* marshal.load* dill.load* yaml.load yaml.unsafe_load"
        " jsonpickle.decode shelve.open torch.load",
        "request": "request.urlopen requests.get requests.post requests.put requests.delete requests.request"
        " httpx.get httpx.post httpx.request",
        "markup": "mark_safe Markup flask.redirect",
    },
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
    "go": {
        "command": "exec.Command* syscall.Exec os.StartProcess",
        "code": "plugin.Open",
        "sql": "db.Query* db.Exec* tx.Query* tx.Exec* db.Raw .QueryContext .QueryRow* .ExecContext",
        "path": "os.Open* os.Create os.ReadFile os.WriteFile os.Remove* ioutil.ReadFile ioutil.WriteFile"
        " http.ServeFile",
        "deserialization": "gob.NewDecoder",
        "request": "http.Get http.Post* http.NewRequest* net.Dial*",
        "markup": "template.HTML template.JS http.Redirect",
    },
    "rust": {
        "command": "Command.new",
        "code": "Library.new",
        "sql": "sqlx.query* sql_query conn.execute* client.query* .batch_execute",
        "path": "File.open File.create fs.read* fs.write fs.remove_*",
        "deserialization": "bincode.deserialize*",
        "request": "reqwest.get blocking.get TcpStream.connect",
        "memory": "mem.transmute from_raw_parts*",
    },
    "java": _JVM,
    "kotlin": _JVM,
    "scala": _JVM,
    "c": _C,
    "cpp": _C,
    "csharp": {
        "command": "Process.Start ProcessStartInfo",
        "code": "Assembly.Load* CSharpScript.*",
        "sql": "SqlCommand .ExecuteReader* .ExecuteNonQuery* .ExecuteScalar* .FromSqlRaw .ExecuteSqlRaw*",
        "path": "File.Read* File.Write* File.Open* File.Delete FileStream Directory.Delete",
        "deserialization": "BinaryFormatter LosFormatter NetDataContractSerializer",
        "request": "WebRequest.Create .DownloadString* .GetStringAsync",
        "markup": "Html.Raw Response.Write Response.Redirect",
    },
    "php": {
        "command": "=exec =system =shell_exec =passthru =popen =proc_open",
        "code": "=eval =create_function =call_user_func*",
        "sql": "=mysqli_query =mysql_query =pg_query pdo.query pdo.exec db.query DB.raw DB.statement"
        " .whereRaw",
        "path": "=fopen =file_get_contents =file_put_contents =readfile =unlink",
        "deserialization": "=unserialize",
        "request": "=curl_exec =curl_init =fsockopen",
        "markup": "=header",
    },
    "ruby": {
        "command": "=system =exec =spawn Kernel.system IO.popen Open3.*",
        "code": "=eval instance_eval class_eval .constantize .public_send",
        "sql": ".find_by_sql connection.execute .exec_query",
        "path": "File.open File.read* File.write File.delete FileUtils.rm* send_file",
        "deserialization": "Marshal.load YAML.load YAML.unsafe_load",
        "request": "HTTP.get* HTTP.post* URI.open",
        "markup": ".html_safe =raw redirect_to",
    },
    "swift": {
        "command": "=Process =system =popen",
        "code": ".evaluateJavaScript NSExpression",
        "sql": "=sqlite3_exec",
        "path": ".removeItem .createFile FileHandle",
        "deserialization": "NSKeyedUnarchiver.unarchive*",
        "request": ".dataTask",
        "markup": ".loadHTMLString",
    },
}
_DISCLOSING: Table = {
    "log": "=print =println =printf =fprintf =puts =error_log =var_dump =NSLog =syslog console.*"
    " Console.Write*"
    " out.print* err.print* fmt.Print* fmt.Fprint* logging.* logger.* _logger.* log.* slog.* stdout.write"
    " stderr.write",
    "send": "send_mail .sendmail .sendall capture_message captureMessage analytics.track",
}
_VALIDATORS = {
    "user_input": r"valid|saniti[sz]|escape(?!d)|^quote|shell_?quote|clean(?!_?up)|verify"
    r"|secure_?filename|safe_?join|is_?safe|is_?allowed|htmlspecialchars|htmlentities|encodeURI|purify"
    r"|safeParse|(?:allow|white)_?list",
    "sensitive_data": r"redact|mask|encrypt|hash|anonymi[sz]e|scrub|saniti[sz]e|cleanse|obfuscate",
}
_NO_VALIDATOR = re.compile(r"invalid|unescape|unquote|unmask|(?:Error|Exception)$", re.IGNORECASE)


class Matcher:
    def __init__(self, table: Table) -> None:
        self._kinds = {
            kind: re.compile("|".join(map(_expression, calls.split())), re.I) for kind, calls in table.items()
        }

    def kind_of(self, call: str) -> str | None:
        return next((kind for kind, calls in self._kinds.items() if calls.search(call)), None)


@cache
def sinks_for(language: str, taint_type: str, extra: tuple[str, ...]) -> Matcher | None:
    """Return the matcher of sinks, or None for a language that has no table."""
    known = _DANGEROUS.get(language, {})
    table = dict(known) if taint_type != "sensitive_data" else dict(_DISCLOSING)
    if taint_type == "sensitive_data" and known.get("request"):
        table["request"] = known["request"]
    if extra:
        table = {"custom": " ".join(extra)} | ({} if taint_type == "custom" else table)
    return Matcher(table) if table else None


def is_validator(name: str, taint_type: str, extra: Iterable[str]) -> bool:
    if any(pattern.lower() in name.lower() for pattern in extra):
        return True
    usual = _VALIDATORS.get(taint_type)
    last = name.rpartition(".")[2]
    return bool(usual and re.search(usual, last, re.IGNORECASE) and not _NO_VALIDATOR.search(last))


def _expression(call: str) -> str:
    start = {"=": "^", ".": r"\."}.get(call[0], r"(?:^|\.)")
    return start + "[^.]*".join(map(re.escape, re.sub(r"\*+", "*", call.lstrip("=.")).split("*", 2))) + "$"
