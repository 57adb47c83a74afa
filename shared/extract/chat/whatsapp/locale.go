package whatsapp

import "strings"

// The words that phones write in each language. Those for times are in the form that fold gives.

// A half says how an hour from 1 to 12 is to be read.
type half int

const (
	noHalf half = iota
	morning
	afternoon
	// midday and night are for words that are used on both sides of twelve o'clock.
	midday
	night
)

func (h half) apply(hour int) int {
	if hour > 12 {
		return hour
	}
	hour %= 12
	if h == afternoon || h == midday && hour < 10 || h == night && hour >= 6 {
		return hour + 12
	}
	return hour
}

func halfOfDay(word string) half {
	switch word {
	case "am", "vorm", "morgens", "vormittags", "damanhã", "damadrugada", "öö", "πμ", "sa", "pg", "fm", "dop", "ap", "дп", "ص",
		"قبلازظهر", "午前", "上午", "凌晨", "清晨", "早上", "오전", "पूर्वाह्न", "सुबह", "ก่อนเที่ยง", "לפנה״צ":
		return morning
	case "pm", "nachm", "abends", "nachmittags", "datarde", "ös", "μμ", "ch", "ptg", "em", "odp", "ip", "пп", "م",
		"بعدازظهر", "午後", "下午", "傍晚", "오후", "अपराह्न", "शाम", "หลังเที่ยง", "אחה״צ":
		return afternoon
	case "mittags", "meio-dia", "中午", "दोपहर":
		return midday
	case "nachts", "danoite", "meia-noite", "晚上", "午夜", "半夜", "रात":
		return night
	}
	return noHalf
}

// isFiller reports whether a word in a stamp says nothing: "at", "o'clock", or the name of the calendar.
func isFiller(word string) bool {
	switch word {
	case "", "at", "à", "às", "um", "om", "kl", "klo", "uhr", "h", "s", "г", "ч", "р", "น", "be", "พศ", "ad":
		return true
	}
	return false
}

// japaneseEra returns the year before the first of Reiwa or Heisei, or 0.
func japaneseEra(letter string) int {
	switch letter {
	case "R", "令和":
		return 2018
	case "H", "平成":
		return 1988
	}
	return 0
}

// saysAttached reports whether words are what Android puts in parentheses after a file's name.
// In other languages the file is known by its name, or by being there.
func saysAttached(words string) bool {
	switch strings.ToLower(words) {
	case "file attached", "bestand bijgevoegd", "файл добавлен", "datei angehängt", "archivo adjunto", "fichier joint",
		"arquivo anexado", "ficheiro anexado", "file allegato":
		return true
	}
	return false
}

// saysDeleted reports whether text is what WhatsApp leaves in place of a deleted message.
// In other languages the words are kept all the same, and only the flag is lacking.
func saysDeleted(text string) bool {
	switch strings.TrimRight(text, ".。") {
	case "This message was deleted", "You deleted this message",
		"Dit bericht is verwijderd", "U hebt dit bericht verwijderd",
		"Данное сообщение удалено", "Вы удалили данное сообщение",
		"Diese Nachricht wurde gelöscht", "Du hast diese Nachricht gelöscht",
		"Se eliminó este mensaje", "Eliminaste este mensaje", //nolint:misspell // It is Spanish.
		"Esta mensagem foi apagada", "Apagou esta mensagem",
		"このメッセージは削除されました", "このメッセージを削除しました",
		"تم حذف هذه الرسالة", "لقد حذَفت هذه الرسالة":
		return true
	}
	return false
}
